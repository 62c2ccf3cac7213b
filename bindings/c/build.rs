fn main() {
    // `scripts/install-c` gives the library this name, as `hepcl` is the Rust library's.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-cdylib-link-arg=-Wl,-soname,libhepcl.so.0");
    }
}
