//! The C header is the one that the sources give. With `HEPCL_WRITE_HEADER=1`, this writes it.

use std::path::Path;

#[test]
fn the_header_is_up_to_date() {
    let folder = &Path::new(env!("CARGO_MANIFEST_DIR")).join("bindings/c");
    let builder =
        cbindgen::Builder::new().with_config(cbindgen::Config::from_root_or_default(folder));
    let mut generated = vec![];
    builder.with_src(folder.join("src/lib.rs")).generate().unwrap().write(&mut generated);
    let path = folder.join("include/hepcl.h");
    if std::env::var_os("HEPCL_WRITE_HEADER").is_some() {
        std::fs::write(&path, &generated).unwrap();
    }
    assert!(std::fs::read(path).unwrap() == generated, "run this test with HEPCL_WRITE_HEADER=1");
}
