//! One HTML file that needs no server. Its scripts and styles are the files in `web/`.

mod data;
mod pool;

use std::io::{self, Write};

use askama::Template;

use super::printable;
use crate::Overview;

/// In an order in which each comes after those whose constants it uses.
const SCRIPTS: [&str; 10] = [
    include_str!("../../../web/src/data.js"),
    include_str!("../../../web/src/format.js"),
    include_str!("../../../web/src/dom.js"),
    include_str!("../../../web/src/table.js"),
    include_str!("../../../web/src/source.js"),
    include_str!("../../../web/src/lists.js"),
    include_str!("../../../web/src/loop.js"),
    include_str!("../../../web/src/flame.js"),
    include_str!("../../../web/src/overview.js"),
    include_str!("../../../web/src/main.js"),
];

#[derive(Template)]
#[template(path = "page.html")]
struct Page<'a> {
    title: &'a str,
    style: &'static str,
    script: String,
    /// These two are JSON, which is safe in a script element.
    data: String,
    loops: Vec<String>,
}

/// Writes the page. Each loop's detail is a block of its own, which is parsed only when it is opened.
pub fn html(mut out: impl Write, overview: &Overview, title: &str) -> io::Result<()> {
    // The files are modules, so that they can be checked. The page needs them as one.
    let lines = SCRIPTS
        .iter()
        .flat_map(|script| script.lines())
        .filter(|line| !line.starts_with("import "));
    let script =
        lines.flat_map(|line| [line.strip_prefix("export ").unwrap_or(line), "\n"]).collect();
    let (data, loops) = data::pack(overview, title)?;
    let (title, style) = (&*printable(title), include_str!("../../../web/src/style.css"));
    Page { title, style, script, data, loops }.write_into(&mut out)
}
