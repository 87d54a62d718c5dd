//! Results as plain-text tables.

/// Control characters in users' text never reach the terminal.
pub(super) fn printable(text: &str) -> String {
    text.replace(char::is_control, " ")
}

/// Aligns columns.
pub(super) fn layout(header: &[&str], rows: &[Vec<String>]) -> String {
    let header: Vec<String> = header.iter().map(|&title| title.into()).collect();
    let all = || [&header].into_iter().chain(rows);
    let widths: Vec<_> =
        (0..header.len()).map(|column| all().map(|row| row[column].chars().count()).max().unwrap_or(0)).collect();
    let line = |row: &Vec<String>| {
        let cells = row.iter().zip(&widths).map(|(cell, &width)| format!("{:width$}  ", printable(cell)));
        cells.collect::<String>().trim_end().to_owned()
    };
    all().map(line).collect::<Vec<_>>().join("\n")
}
