//! File contents, each stored once and compressed.
//!
//! A large one is cut where its own bytes say, so that an edit or an insertion changes only the
//! parts around it, and all others are shared with the earlier version.

use ring::digest::{Context, Digest, SHA256, digest};
use rusqlite::{Connection, OptionalExtension, Result, ffi};

const MIN_PART_BYTES: usize = 32 << 10;
const MAX_PART_BYTES: usize = 256 << 10;
/// A cut falls where these bits of the rolling hash are clear: once in 32 KiB.
const CUT_MASK: u64 = !0 << 49;
/// What each byte adds to the rolling hash. Other numbers would only share less with what is stored.
const GEAR: [u64; 256] = {
    let (mut table, mut state, mut index) = ([0; 256], 0x9e37_79b9_7f4a_7c15_u64, 0);
    while index < table.len() {
        state ^= state << 13;
        state ^= state >> 7;
        state ^= state << 17;
        table[index] = state;
        index += 1;
    }
    table
};

/// Names stored bytes. Equal bytes have equal ids.
pub type ContentId = i64;

/// Bytes that are cut and hashed, which needs no database.
pub struct Hashed<'a> {
    parts: Vec<(Digest, &'a [u8])>,
}

impl<'a> Hashed<'a> {
    pub fn new(mut bytes: &'a [u8]) -> Self {
        let mut parts = Vec::new();
        loop {
            let part;
            (part, bytes) = bytes.split_at(first_part_length(bytes));
            parts.push((hash_of_part(part), part));
            if bytes.is_empty() {
                return Self { parts };
            }
        }
    }

    /// Stores whatever of it is new. Unless the transaction also refers to it, [`sweep`] may take it.
    pub fn store(&self, store: &Connection) -> Result<ContentId> {
        if let [(hash, bytes)] = &self.parts[..] {
            return store_part(store, hash, bytes);
        }
        let hashes = self.parts.iter().flat_map(|(hash, _)| hash.as_ref());
        let hash = digest(&SHA256, &Vec::from_iter(b"w".iter().chain(hashes).copied()));
        if let Some(known) = find(store, &hash)? {
            return Ok(known);
        }
        let whole = insert(store, &hash, None)?;
        let mut link = store.prepare_cached("INSERT INTO content_parts VALUES (?, ?, ?)")?;
        for ((hash, bytes), position) in self.parts.iter().zip(0_i64..) {
            link.execute((whole, position, store_part(store, hash, bytes)?))?;
        }
        Ok(whole)
    }
}

/// The first letter keeps any file from having the hash of a list of parts.
fn hash_of_part(bytes: &[u8]) -> Digest {
    let mut hash = Context::new(&SHA256);
    hash.update(b"p");
    hash.update(bytes);
    hash.finish()
}

fn first_part_length(bytes: &[u8]) -> usize {
    let end = bytes.len().min(MAX_PART_BYTES);
    let mut rolling = 0_u64;
    for (byte, length) in bytes[..end].iter().zip(1..).skip(MIN_PART_BYTES) {
        rolling = (rolling << 1).wrapping_add(GEAR[usize::from(*byte)]);
        if rolling & CUT_MASK == 0 {
            return length;
        }
    }
    end
}

fn store_part(store: &Connection, hash: &Digest, bytes: &[u8]) -> Result<ContentId> {
    match find(store, hash)? {
        Some(known) => Ok(known),
        None => insert(
            store,
            hash,
            Some(lz4_flex::block::compress_prepend_size(bytes)),
        ),
    }
}

fn find(store: &Connection, hash: &Digest) -> Result<Option<ContentId>> {
    let mut query = store.prepare_cached("SELECT id FROM contents WHERE hash = ?")?;
    (query.query_row([hash.as_ref()], |row| row.get(0))).optional()
}

fn insert(store: &Connection, hash: &Digest, packed: Option<Vec<u8>>) -> Result<ContentId> {
    store
        .prepare_cached("INSERT INTO contents VALUES (NULL, ?, ?)")?
        .insert((hash.as_ref(), packed))
}

/// The bytes that were stored. Damage is an error, and never other bytes.
pub fn load(store: &Connection, id: ContentId) -> Result<Vec<u8>> {
    let mut query = store.prepare_cached("SELECT hash, packed FROM contents WHERE id = ?")?;
    let mut bytes = Vec::new();
    for part in parts(store, id)? {
        let unpacked = query.query_row([part], |row| {
            let hash = row.get_ref(0)?.as_blob()?;
            let packed = row.get_ref(1)?.as_blob_or_null()?;
            Ok((packed.and_then(unpack)).filter(|bytes| hash_of_part(bytes).as_ref() == hash))
        });
        bytes.extend(unpacked.optional()?.flatten().ok_or_else(|| {
            let cause = format!("the stored copy {id} of a file is damaged");
            rusqlite::Error::SqliteFailure(ffi::Error::new(ffi::SQLITE_CORRUPT), Some(cause))
        })?);
    }
    Ok(bytes)
}

fn unpack(packed: &[u8]) -> Option<Vec<u8>> {
    let (size, block) = packed.split_first_chunk()?;
    let size = u32::from_le_bytes(*size) as usize;
    (size <= MAX_PART_BYTES).then(|| lz4_flex::block::decompress(block, size).ok())?
}

/// What a content is made of, in order. A small one is its own only part.
pub fn parts(store: &Connection, id: ContentId) -> Result<Vec<ContentId>> {
    let mut query =
        store.prepare_cached("SELECT part FROM content_parts WHERE whole = ? ORDER BY position")?;
    let parts: Vec<_> = (query.query_map([id], |row| row.get(0))?).collect::<Result<_>>()?;
    Ok(if parts.is_empty() { vec![id] } else { parts })
}

/// The room that one of [`parts`] takes.
pub fn stored_bytes(store: &Connection, part: ContentId) -> Result<i64> {
    store
        .prepare_cached("SELECT coalesce(sum(length(packed)), 0) FROM contents WHERE id = ?")?
        .query_row([part], |row| row.get(0))
}

/// Deletes every content that is in no baseline, and that the query `in_use` does not select.
///
/// It must not run between a survey and the saving of that survey.
pub fn sweep(store: &Connection, in_use: &str) -> Result<()> {
    store.execute_batch(&format!(
        "WITH used (id) AS ({in_use} UNION ALL SELECT content FROM baseline_entries)
         DELETE FROM content_parts WHERE whole IN (SELECT whole FROM content_parts EXCEPT SELECT id FROM used);
         WITH used (id) AS ({in_use} UNION ALL SELECT content FROM baseline_entries
                            UNION ALL SELECT part FROM content_parts)
         DELETE FROM contents WHERE id IN (SELECT id FROM contents EXCEPT SELECT id FROM used);"
    ))
}
