//! The part of an op that repeats. A million ops have some thousands of shapes, so everything
//! that depends on text alone is worked out once per shape.

use std::hash::{Hash, Hasher};

use indexmap::Equivalent;

use crate::model::FastSet;
use crate::parse::tokens::text;

#[derive(Debug, PartialEq, Eq, Hash)]
pub(crate) struct Shape {
    pub(crate) name: String,
    /// A callee or class, a merge point's location, or a `jit_debug` message.
    pub(crate) subject: String,
    /// The descr, unless it is only an id; or the arguments of a `jit_debug`.
    pub(crate) detail: String,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ShapeRef<'a> {
    pub(crate) name: &'a [u8],
    pub(crate) subject: &'a [u8],
    pub(crate) detail: &'a [u8],
}

impl Hash for ShapeRef<'_> {
    #[inline]
    fn hash<H: Hasher>(&self, state: &mut H) {
        state.write(self.name);
        [self.subject, self.detail]
            .into_iter()
            .filter(|part| !part.is_empty())
            .for_each(|part| state.write(part));
    }
}

#[derive(PartialEq, Eq)]
struct Stored {
    bytes: Box<[u8]>,
    name_end: u32,
    subject_end: u32,
}

impl Stored {
    fn parts(&self) -> ShapeRef<'_> {
        let (rest, detail) = self.bytes.split_at(self.subject_end as usize);
        let (name, subject) = rest.split_at(self.name_end as usize);
        ShapeRef { name, subject, detail }
    }
}

impl Hash for Stored {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.parts().hash(state);
    }
}

impl Equivalent<Stored> for ShapeRef<'_> {
    fn equivalent(&self, stored: &Stored) -> bool {
        let stored = stored.parts();
        // Most shapes have an empty part, and comparing even those would be a call.
        let same = |a: &[u8], b: &[u8]| a.len() == b.len() && (a.is_empty() || a == b);
        same(self.name, stored.name)
            && same(self.subject, stored.subject)
            && same(self.detail, stored.detail)
    }
}

#[derive(Default)]
pub(crate) struct Shapes(FastSet<Stored>);

impl Shapes {
    pub(crate) fn intern(&mut self, shape: ShapeRef) -> u32 {
        let index = self.0.get_index_of(&shape).unwrap_or_else(|| {
            let stored = Stored {
                bytes: [shape.name, shape.subject, shape.detail].concat().into(),
                name_end: shape.name.len() as u32,
                subject_end: (shape.name.len() + shape.subject.len()) as u32,
            };
            self.0.insert_full(stored).0
        });
        index as u32
    }

    pub(crate) fn get(&self, index: u32) -> ShapeRef<'_> {
        self.0[index as usize].parts()
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn into_text(self) -> Vec<Shape> {
        self.0.iter().map(|stored| stored.parts().into()).collect()
    }
}

impl From<ShapeRef<'_>> for Shape {
    fn from(shape: ShapeRef) -> Self {
        Self {
            name: text(shape.name).into(),
            subject: text(shape.subject).into(),
            detail: text(shape.detail).into(),
        }
    }
}
