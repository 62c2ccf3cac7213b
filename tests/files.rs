//! Replacing files.

#![cfg(unix)]

use std::fs::{self, File, Permissions};
use std::io::{Seek, Write};
use std::os::fd::AsRawFd;
use std::os::unix::fs::{PermissionsExt, symlink};

use hepcl::files::{replace, replace_with};

#[test]
fn a_file_keeps_its_permissions() {
    let file = tempfile::NamedTempFile::new().unwrap();
    for mode in [0o600, 0o764] {
        fs::set_permissions(&file, Permissions::from_mode(mode)).unwrap();
        replace(file.path(), "new").unwrap();
        assert_eq!(file.path().metadata().unwrap().permissions().mode() & 0o777, mode);
    }
}

#[test]
fn links_are_followed_even_if_they_dangle() {
    let folder = tempfile::tempdir().unwrap();
    let path = |name| folder.path().join(name);
    for (link, target) in [("first", "second"), ("second", "file"), ("cycle", "cycle")] {
        symlink(target, path(link)).unwrap();
    }
    for text in ["created", "replaced"] {
        replace(&path("first"), text).unwrap();
        assert_eq!(fs::read_to_string(path("file")).unwrap(), text);
    }
    assert!(replace(&path("cycle"), "").is_err());
    assert!(["first", "second", "cycle"].iter().all(|link| path(link).is_symlink()));
}

#[test]
fn an_open_descriptor_is_written_from_where_it_stands() {
    let folder = tempfile::tempdir().unwrap();
    let [log, link] = ["log", "stdout"].map(|name| folder.path().join(name));
    let mut open = File::create(&log).unwrap();
    symlink(format!("/dev/fd/{}", open.as_raw_fd()), &link).unwrap();

    write!(open, "before, ").unwrap();
    let with_late_header = |file: &mut File| {
        write!(file, "____ and body, ").unwrap();
        file.rewind().unwrap();
        write!(file, "head").unwrap();
        Ok(())
    };
    replace_with(&link, with_late_header).unwrap();
    write!(open, "after").unwrap();
    assert_eq!(fs::read_to_string(log).unwrap(), "before, head and body, after");
}
