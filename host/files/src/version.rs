//! What a file held at one moment, small enough to remember.

use std::io::{self, Read};

use cap_std::fs::Metadata;

use crate::{MAX_EDIT_BYTES, PathState, Place, Plan};

/// Stands for a file's content. It guards against accidents, not forgery, and must not slow a read.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Digest {
    length: u64,
    checksum: u32,
}

impl Digest {
    pub fn of(bytes: &[u8]) -> Self {
        Self {
            length: bytes.len() as u64,
            checksum: crc32fast::hash(bytes),
        }
    }

    /// Of at most `limit` bytes of the file at `place`.
    fn at(place: &Place, limit: u64) -> Option<Self> {
        let mut reader = Digesting::new(place.open_file().ok()?.0.take(limit), true);
        io::copy(&mut reader, &mut io::sink()).ok()?;
        reader.digest()
    }
}

/// What the system tells of a file without opening it. If this differs, the content may.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    length: u64,
    modified: Option<cap_std::time::SystemTime>,
    #[cfg(unix)]
    inode_and_change: (u64, i64, i64),
}

impl Stamp {
    fn of(metadata: &Metadata) -> Self {
        Self {
            length: metadata.len(),
            modified: metadata.modified().ok(),
            #[cfg(unix)]
            inode_and_change: {
                use cap_std::fs::MetadataExt;
                (metadata.ino(), metadata.ctime(), metadata.ctime_nsec())
            },
        }
    }

    /// One system call, by path: nothing of the file is learnt but whether it has changed.
    pub fn at(place: &Place) -> Option<Self> {
        let metadata = std::fs::symlink_metadata(&place.path).ok()?;
        Some(Self::of(&Metadata::from_just_metadata(metadata)))
    }
}

/// A text file as one read found it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Version {
    pub(crate) place: Place,
    /// `None` once another caller is known to have changed the file.
    pub(crate) stamp: Option<Stamp>,
    /// `None` for a file that is too large to edit. Then the stamp decides.
    pub(crate) digest: Option<Digest>,
}

impl Version {
    /// `reader` has been through the file that `metadata` describes.
    pub(crate) fn read<R>(place: &Place, metadata: &Metadata, reader: Digesting<R>) -> Self {
        Self {
            place: place.clone(),
            stamp: Some(Stamp::of(metadata)),
            digest: reader.digest(),
        }
    }

    /// The file as it is now.
    pub(crate) fn at(place: &Place) -> Option<Self> {
        let stamp = Stamp::at(place)?;
        let is_small = stamp.length <= MAX_EDIT_BYTES;
        Some(Self {
            place: place.clone(),
            stamp: Some(stamp),
            digest: is_small
                .then(|| Digest::at(place, MAX_EDIT_BYTES))
                .flatten(),
        })
    }

    /// Whether nothing seems to have touched the file since.
    pub(crate) fn is_untouched(&self) -> bool {
        self.stamp.is_some() && self.stamp == Stamp::at(&self.place)
    }

    /// Whether this is the version that `bytes`, the file's present content, belong to.
    pub(crate) fn is(&self, bytes: &[u8]) -> bool {
        match self.digest {
            Some(digest) => digest == Digest::of(bytes),
            None => self.is_untouched(),
        }
    }
}

/// The files that a plan started from.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Basis(Vec<(Place, Option<Digest>)>);

impl Basis {
    pub fn of(plan: &Plan) -> Self {
        let files = plan.steps.iter().filter_map(|step| match &step.before {
            // In a move that only changes case, a caseless disk has a file under the new name too.
            PathState::Absent => Some((step.place.clone(), Digest::at(&step.place, u64::MAX))),
            PathState::File { bytes, .. } => Some((step.place.clone(), Some(Digest::of(bytes)))),
            _ => None,
        });
        Self(files.collect())
    }

    /// Whether each is still as it was, or still missing. It reads them.
    pub fn holds(&self) -> bool {
        self.0.iter().all(|(place, digest)| {
            Digest::at(place, digest.map_or(0, |digest| digest.length) + 1) == *digest
        })
    }
}

/// Takes the digest of what is read through it.
pub(crate) struct Digesting<R> {
    inner: R,
    length: u64,
    hasher: Option<crc32fast::Hasher>,
}

impl<R> Digesting<R> {
    pub fn new(inner: R, is_wanted: bool) -> Self {
        Self {
            inner,
            length: 0,
            hasher: is_wanted.then(crc32fast::Hasher::new),
        }
    }

    fn digest(self) -> Option<Digest> {
        Some(Digest {
            length: self.length,
            checksum: self.hasher?.finalize(),
        })
    }
}

impl<R: Read> Read for Digesting<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let count = self.inner.read(buffer)?;
        self.length += count as u64;
        if let Some(hasher) = &mut self.hasher {
            hasher.update(&buffer[..count]);
        }
        Ok(count)
    }
}
