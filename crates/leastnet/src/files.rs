//! Writing files so that a failure leaves the earlier ones as they were.

use std::fs;
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;

use crate::{Error, Result};

/// Files that are written in full beside their destinations, and then all renamed into place.
///
/// Dropping the batch without [`commit`](Self::commit) changes no destination.
#[derive(Debug, Default)]
pub struct FileBatch {
    staged: Vec<(NamedTempFile, PathBuf)>,
}

impl FileBatch {
    /// Fails now if `path` could not be written later, so that no long job runs in vain.
    pub fn check(path: &Path) -> Result<()> {
        Self::default().add(path, |_| Ok(()))
    }

    /// Stages what `write` produces as the new content of `path`.
    pub fn add(&mut self, path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        self.stage(path, write).map_err(Error::io("write", path.display()))
    }

    fn stage(&mut self, path: &Path, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        // Through a symbolic link, the file that it points to is the one to replace.
        let destination = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
        let existing = fs::metadata(&destination).ok();
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return Err(io::Error::other("it is not a regular file"));
        }
        let folder = destination.parent().unwrap_or(&destination);
        let create = |name: &Path| fs::File::create_new(name);
        let file = tempfile::Builder::new().prefix(".leastnet-").make_in(folder, create)?;
        if let Some(existing) = existing {
            file.as_file().set_permissions(existing.permissions())?;
        }
        let mut writer = BufWriter::with_capacity(1 << 16, file.as_file());
        write(&mut writer)?;
        writer.into_inner()?.sync_all()?;
        self.staged.push((file, destination));
        Ok(())
    }

    /// Puts every staged file in place.
    pub fn commit(self) -> Result<()> {
        for (file, destination) in self.staged {
            file.persist(&destination)
                .map_err(|failed| Error::io("write", destination.display())(failed.error))?;
        }
        Ok(())
    }
}
