use std::fs::File;
use std::io;
use std::path::{self, Path, PathBuf};

/// What writing to a path reaches.
#[derive(Debug)]
pub enum Destination {
    /// The regular file at this absolute path, which is no symbolic link. It need not exist yet.
    File(PathBuf),
    /// A regular file that the process has open, as `/dev/stdout` is when it is redirected to one.
    Descriptor(File),
    /// A pipe or a device.
    Special,
}

impl Destination {
    /// Follows symbolic links, even where they dangle.
    pub fn of(path: &Path) -> io::Result<Self> {
        // This also fails on a cycle of links.
        if path.try_exists()? && !path.is_file() {
            return Ok(Self::Special);
        }
        let mut path = path::absolute(path)?;
        loop {
            #[cfg(unix)]
            if let Some(file) = duplicate_descriptor(&path) {
                return file.map(Self::Descriptor);
            }
            match path.read_link() {
                Ok(next) => path.set_file_name(next),
                Err(_) => return Ok(Self::File(path)),
            }
        }
    }
}

/// For an entry of `/dev/fd`. Opening it instead would not share the descriptor's position.
#[cfg(unix)]
fn duplicate_descriptor(path: &Path) -> Option<io::Result<File>> {
    let number: std::os::fd::RawFd = path.file_name()?.to_str()?.parse().ok()?;
    let is_listed =
        path.parent()?.canonicalize().ok()? == Path::new("/dev/fd").canonicalize().ok()?;
    (is_listed && path.exists()).then(|| {
        let duplicate = filedescriptor::FileDescriptor::dup(&number);
        duplicate.and_then(|own| own.as_file()).map_err(io::Error::other)
    })
}
