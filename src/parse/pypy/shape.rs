//! The part of an op that repeats. A million ops have some thousands of shapes, so everything
//! that depends on text alone is worked out once per shape.

use std::borrow::Cow;
use std::hash::{Hash, Hasher};

use indexmap::Equivalent;

use crate::model::FastSet;
use crate::parse::tokens::text;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ShapeRef<'a> {
    pub(crate) name: &'a [u8],
    /// A callee or class, a merge point's location, or a `jit_debug` message.
    pub(crate) subject: &'a [u8],
    /// The descr, unless it is only an id; or the arguments of a `jit_debug`.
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

/// A [`ShapeRef`] as text.
pub(crate) struct ShapeText<'a> {
    pub(crate) name: Cow<'a, str>,
    pub(crate) subject: Cow<'a, str>,
    pub(crate) detail: Cow<'a, str>,
}

#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Shape {
    bytes: Box<[u8]>,
    name_end: u32,
    subject_end: u32,
}

impl Shape {
    pub(crate) fn text(&self) -> ShapeText<'_> {
        let ShapeRef { name, subject, detail } = self.parts();
        ShapeText { name: text(name), subject: text(subject), detail: text(detail) }
    }

    pub(crate) fn parts(&self) -> ShapeRef<'_> {
        let (rest, detail) = self.bytes.split_at(self.subject_end as usize);
        let (name, subject) = rest.split_at(self.name_end as usize);
        ShapeRef { name, subject, detail }
    }
}

impl Hash for Shape {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.parts().hash(state);
    }
}

impl Equivalent<Shape> for ShapeRef<'_> {
    fn equivalent(&self, stored: &Shape) -> bool {
        let stored = stored.parts();
        // Most shapes have an empty part, and comparing even those would be a call.
        let same = |a: &[u8], b: &[u8]| a.len() == b.len() && (a.is_empty() || a == b);
        same(self.name, stored.name)
            && same(self.subject, stored.subject)
            && same(self.detail, stored.detail)
    }
}

#[derive(Default)]
pub(crate) struct Shapes(FastSet<Shape>);

impl Shapes {
    pub(crate) fn intern(&mut self, shape: ShapeRef) -> u32 {
        self.0.get_index_of(&shape).unwrap_or_else(|| self.0.insert_full(shape.into()).0) as u32
    }

    pub(super) fn add(&mut self, shape: Shape) -> u32 {
        self.0.insert_full(shape).0 as u32
    }

    pub(super) fn with_capacity(capacity: usize) -> Self {
        Self(FastSet::with_capacity_and_hasher(capacity, Default::default()))
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(crate) fn into_vec(self) -> Vec<Shape> {
        self.0.into_iter().collect()
    }
}

impl From<ShapeRef<'_>> for Shape {
    fn from(ShapeRef { name, subject, detail }: ShapeRef) -> Self {
        Self {
            bytes: [name, subject, detail].concat().into(),
            name_end: name.len() as u32,
            subject_end: (name.len() + subject.len()) as u32,
        }
    }
}
