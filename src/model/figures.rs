//! Numbers as people read them, for tables and for the sentences of findings.

use super::Unit;

/// `value` in the largest of `units` (each a thousand of the last) that keeps it at 1 or more.
fn scaled(mut value: f64, units: &[&str]) -> String {
    let mut unit = 0;
    while value.abs() >= 999.5 && unit + 1 < units.len() {
        (value, unit) = (value / 1000.0, unit + 1);
    }
    let decimals = match value.abs() {
        _ if unit == 0 => 0,
        ..9.995 => 2,
        ..99.95 => 1,
        _ => 0,
    };
    format!("{value:.decimals$}{}", units[unit])
}

pub(crate) fn count(count: u64) -> String {
    weight(count as f64, Unit::Ops)
}

pub(crate) fn seconds(seconds: f64) -> String {
    if seconds == 0.0 {
        "0 s".to_owned()
    } else {
        scaled(seconds * 1e9, &[" ns", " µs", " ms", " s"])
    }
}

pub(crate) fn bytes(bytes: u64) -> String {
    scaled(bytes as f64, &[" B", " kB", " MB", " GB", " TB"])
}

/// A number in `unit`. Only seconds name it, since a column's title names the others.
pub(crate) fn weight(value: f64, unit: Unit) -> String {
    if unit == Unit::Seconds {
        seconds(value)
    } else {
        scaled(value, &["", "k", "M", "G", "T", "P", "E"])
    }
}

/// A number that names its unit.
pub(crate) fn amount(value: f64, unit: Unit) -> String {
    if unit == Unit::Seconds {
        seconds(value)
    } else {
        format!("{} {}", weight(value, unit), unit.name())
    }
}

pub(crate) fn percent(fraction: f64) -> String {
    match fraction * 100.0 {
        percent if percent != 0.0 && percent.abs() < 0.05 => "<0.1%".to_owned(),
        percent if percent != 0.0 && percent.abs() < 9.95 => format!("{percent:.1}%"),
        percent => format!("{percent:.0}%"),
    }
}

/// An exact count, with commas.
pub(crate) fn grouped(count: u64) -> String {
    if count < 1000 {
        count.to_string()
    } else {
        format!("{},{:03}", grouped(count / 1000), count % 1000)
    }
}

/// `1 loop`, `2 loops`, or `? loops`.
pub(crate) fn plural(count: Option<u64>, noun: &str) -> String {
    format!(
        "{} {noun}{}",
        count.map_or("?".to_owned(), grouped),
        if count == Some(1) { "" } else { "s" }
    )
}

/// The first `shown` of `items`, and how many more there are.
pub(crate) fn some(
    items: impl ExactSizeIterator<Item: ToString>,
    shown: usize,
    separator: &str,
) -> String {
    let more = (items.len() > shown).then(|| format!("{} more", items.len() - shown));
    items.take(shown).map(|item| item.to_string()).chain(more).collect::<Vec<_>>().join(separator)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rounding_carries_into_the_next_unit() {
        assert_eq!(
            [999, 1000, 9_996, 999_499, 999_500].map(count),
            ["999", "1.00k", "10.0k", "999k", "1.00M"]
        );
        assert_eq!(
            [0.0009996, 0.016, 5.09, 7200.0].map(seconds),
            ["1.00 ms", "16.0 ms", "5.09 s", "7200 s"]
        );
        assert_eq!([0.0, 0.0001, 0.07, 0.36].map(percent), ["0%", "<0.1%", "7.0%", "36%"]);
        assert_eq!(grouped(1_004_301), "1,004,301");
    }
}
