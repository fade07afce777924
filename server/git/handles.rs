//! Lends gix's handles to threads. Each handle has caches, so handles are kept and used again.

use std::thread::{self, ThreadId};

use gix::{
    ObjectId, Repository, ThreadSafeRepository,
    objs::Kind,
    odb::pack::cache::{Object, lru, object},
};

/// Git stores most objects as deltas of others. Without this cache, reading each version of a file
/// or a folder would apply its whole chain of deltas again.
const DELTA_CACHE_BYTES: usize = 6 << 20;
const OBJECT_CACHE_BYTES: usize = 3 << 20;

pub struct HandlePool {
    pub source: ThreadSafeRepository,
    /// The handles that are not in use, each with the thread that used it last.
    idle: Vec<(ThreadId, Repository)>,
    /// How often a handle was lent.
    pub use_count: usize,
}

impl HandlePool {
    pub fn new(source: ThreadSafeRepository) -> Self {
        Self { source, idle: Vec::new(), use_count: 0 }
    }

    /// Prefers the handle that this thread used last, because its caches hold related objects.
    pub fn take(&mut self) -> Repository {
        self.use_count += 1;
        let current = thread::current().id();
        if self.idle.is_empty() {
            let mut handle = self.source.to_thread_local();
            handle.objects.set_object_cache(|| {
                Box::new(WithoutBlobs(object::MemoryCappedHashmap::new(OBJECT_CACHE_BYTES)))
            });
            handle
                .objects
                .set_pack_cache(|| Box::new(lru::MemoryCappedHashmap::new(DELTA_CACHE_BYTES)));
            return handle;
        }
        let own = self.idle.iter().rposition(|(thread, _)| *thread == current);
        self.idle.remove(own.unwrap_or(0)).1
    }

    pub fn put_back(&mut self, handle: Repository) {
        // A handle from before the pool was renewed would keep the old packs mapped.
        if std::ptr::eq(handle.objects.store_ref(), &*self.source.objects) {
            self.idle.push((thread::current().id(), handle));
        }
    }
}

/// A cache for commits and trees. A blob is rarely read twice, so copying it would only cost time.
struct WithoutBlobs(object::MemoryCappedHashmap);

impl Object for WithoutBlobs {
    fn put(&mut self, id: ObjectId, kind: Kind, data: &[u8]) {
        if kind != Kind::Blob {
            self.0.put(id, kind, data);
        }
    }

    fn get(&mut self, id: &ObjectId, out: &mut Vec<u8>) -> Option<Kind> {
        self.0.get(id, out)
    }
}
