//! Tables that fit the screen: numbers keep their width, and text gives way.

use std::borrow::Cow;

use anstyle::Style;

use super::screen::{DIM, PLACE, PLAIN, Screen, cut_end, cut_place, width_of};
use crate::Location;
use crate::render::printable;

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Number,
    Text,
    Place,
    /// Text that may be left out on a narrow screen.
    Remark,
}

struct Column {
    title: String,
    kind: Kind,
    cells: Vec<String>,
    width: usize,
}

/// A table of `rows`, built a column at a time. A column with no known value is left out, and an
/// unknown number among known ones is `?`.
pub(super) struct Grid<'r, R> {
    pub(super) rows: &'r [R],
    columns: Vec<Column>,
    keeps_columns: bool,
}

const GAP: &str = "  ";
const NARROWEST_TEXT: usize = 16;
const NARROWEST_PLACE: usize = 28;

impl<'r, R> Grid<'r, R> {
    pub(super) fn new(rows: &'r [R]) -> Self {
        Self { rows, columns: Vec::new(), keeps_columns: false }
    }

    /// Cuts text as far as it must, where rows of different sorts each need a column of their own.
    pub(super) fn keep_columns(self) -> Self {
        Self { keeps_columns: true, ..self }
    }

    fn column<S: AsRef<str>>(
        mut self,
        title: &str,
        kind: Kind,
        cell: impl Fn(&'r R) -> Option<S>,
    ) -> Self {
        let cells: Vec<Option<S>> = self.rows.iter().map(cell).collect();
        if cells.iter().flatten().any(|cell| !cell.as_ref().is_empty()) {
            let unknown = if kind == Kind::Number { "?" } else { "" };
            let cells: Vec<String> = cells
                .iter()
                .map(|cell| printable(cell.as_ref().map_or(unknown, S::as_ref)).into())
                .collect();
            let width = cells.iter().map(|cell| width_of(cell)).fold(width_of(title), usize::max);
            self.columns.push(Column { title: title.to_owned(), kind, cells, width });
        }
        self
    }

    pub(super) fn number<S: AsRef<str>>(
        self,
        title: &str,
        cell: impl Fn(&'r R) -> Option<S>,
    ) -> Self {
        self.column(title, Kind::Number, cell)
    }

    pub(super) fn text<S: AsRef<str>>(
        self,
        title: &str,
        cell: impl Fn(&'r R) -> Option<S>,
    ) -> Self {
        self.column(title, Kind::Text, cell)
    }

    pub(super) fn remark<S: AsRef<str>>(
        self,
        title: &str,
        cell: impl Fn(&'r R) -> Option<S>,
    ) -> Self {
        self.column(title, Kind::Remark, cell)
    }

    pub(super) fn place<'a>(
        self,
        title: &str,
        cell: impl Fn(&'r R) -> Option<Location<'a>>,
    ) -> Self {
        self.column(title, Kind::Place, |row| cell(row).map(|location| location.to_string()))
    }

    /// Returns the titles of the numbers that had to go.
    fn fit(&mut self, width: usize) -> Vec<String> {
        let mut left_out = Vec::new();
        let total = |columns: &[Column]| {
            columns
                .iter()
                .map(|column| column.width + GAP.len())
                .sum::<usize>()
                .saturating_sub(GAP.len())
        };
        for column in &mut self.columns {
            column.width = column.width.min(width);
        }
        while total(&self.columns) > width {
            // A remark gives way at half the width of other text.
            let slack = |column: &&mut Column| {
                column.width * if column.kind == Kind::Remark { 2 } else { 1 }
            };
            let flexible = self.columns.iter_mut().filter(|column| {
                column.kind != Kind::Number
                    && column.width
                        > if column.kind == Kind::Place { NARROWEST_PLACE } else { NARROWEST_TEXT }
            });
            if let Some(widest) = flexible.max_by_key(slack) {
                widest.width -= 1;
                continue;
            }
            let last = |kind| {
                self.columns
                    .iter()
                    .rposition(|column| column.kind == kind)
                    .filter(|&index| index > 1 && !self.keeps_columns)
            };
            if let Some(dropped) = last(Kind::Remark).or(last(Kind::Number)) {
                let dropped = self.columns.remove(dropped);
                if dropped.kind == Kind::Number && !dropped.title.is_empty() {
                    left_out.insert(0, dropped.title);
                }
                continue;
            }
            let text = self
                .columns
                .iter_mut()
                .filter(|column| column.kind != Kind::Number && column.width > 4);
            let Some(widest) = text.max_by_key(|column| column.width) else { break };
            widest.width -= 1;
        }
        left_out
    }

    pub(super) fn write(self, screen: &mut Screen, indent: &str) {
        self.write_with(screen, indent, |_, _| {});
    }

    /// Calls `below` after each row, for lines that belong to it.
    pub(super) fn write_with(
        mut self,
        screen: &mut Screen,
        indent: &str,
        mut below: impl FnMut(&mut Screen, &R),
    ) {
        let left_out = self.fit(screen.width.saturating_sub(indent.len()));
        let spaces = " ".repeat(self.columns.iter().map(|it| it.width).max().unwrap_or(0));
        let line = |screen: &mut Screen, row: Option<usize>| {
            let cells = self.columns.iter().map(|column| {
                let text = row.map_or(&column.title, |row| &column.cells[row]);
                let (style, text) = match column.kind {
                    Kind::Place => (PLACE, cut_place(text, column.width).into()),
                    Kind::Remark => (DIM, cut_end(text, column.width)),
                    Kind::Number | Kind::Text => (PLAIN, cut_end(text, column.width)),
                };
                (if row.is_some() { style } else { DIM }, text)
            });
            let cells: Vec<(Style, Cow<str>)> = cells.collect();
            let mut parts = vec![(PLAIN, indent)];
            for ((style, text), column) in cells.iter().zip(&self.columns) {
                let padding = (PLAIN, &spaces[..column.width.saturating_sub(width_of(text))]);
                let (text, gap) = ((*style, &**text), (PLAIN, GAP));
                let is_number = column.kind == Kind::Number;
                parts.extend(if is_number { [padding, text, gap] } else { [text, padding, gap] });
            }
            parts.pop();
            screen.line(&parts);
        };
        if self.columns.iter().any(|column| !column.title.is_empty()) {
            line(screen, None);
        }
        for (index, row) in self.rows.iter().enumerate() {
            line(screen, Some(index));
            below(screen, row);
        }
        if !left_out.is_empty() {
            screen.paragraph(
                (PLAIN, indent),
                DIM,
                &format!("A wider screen also shows: {}", left_out.join(", ")),
            );
        }
    }
}

/// The first `limit` rows, and how many that leaves out.
pub(super) fn first<R>(rows: &[R], limit: usize) -> (&[R], usize) {
    let (shown, rest) = rows.split_at(limit.min(rows.len()));
    (shown, rest.len())
}
