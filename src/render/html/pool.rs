//! Text and places that many rows share, stored once and named by number.

use std::borrow::Cow;

use serde::Serialize;

use crate::Location;
use crate::model::{FastMap, FastSet};
use crate::render::printable;

#[derive(Default)]
pub(super) struct Pool<'a> {
    texts: FastSet<&'a str>,
    functions: FastSet<(&'a str, Option<&'a str>, Option<u32>)>,
    places: FastMap<(usize, Option<u32>), Place<'a>>,
}

/// A line, or a function where the log has no lines.
#[derive(Serialize)]
pub(super) struct Place<'a> {
    /// Lines of one function share this number.
    group: usize,
    name: Cow<'a, str>,
    file: Option<Cow<'a, str>>,
    line: Option<u32>,
    source: Option<Cow<'a, str>>,
}

impl<'a> Pool<'a> {
    pub(super) fn text(&mut self, text: &'a str) -> usize {
        self.texts.insert_full(text).0
    }

    /// The first `source` that is given is kept.
    pub(super) fn place(
        &mut self,
        location: Option<Location<'a>>,
        source: Option<&'a str>,
    ) -> Option<usize> {
        let location = location?;
        // Lines whose function the log does not name are grouped by file.
        let name = location.function.or(location.file.and(Some(""))).unwrap_or(location.text);
        let group = self.functions.insert_full((name, location.file, location.first_line)).0;
        let entry = self.places.entry((group, location.line));
        let index = entry.index();
        let place = entry.or_insert_with(|| Place {
            group,
            name: printable(name),
            file: location.short_file.map(printable),
            line: location.line,
            source: None,
        });
        place.source = place.source.take().or_else(|| source.map(printable));
        Some(index)
    }

    pub(super) fn finish(self) -> (Vec<Cow<'a, str>>, Vec<Place<'a>>) {
        (self.texts.into_iter().map(printable).collect(), self.places.into_values().collect())
    }
}
