//! Removes the HTML and JATS that publishers leave in exported titles and abstracts. Anything else stays, such as `a < b`.

use std::borrow::Cow;

use foldhash::HashSet;
use quick_xml::escape::resolve_html5_entity;

/// Scopus and Embase write `inf` for a subscript.
const INLINE: [&str; 19] = [
    "a",
    "b",
    "bold",
    "em",
    "ext-link",
    "font",
    "i",
    "inf",
    "italic",
    "sc",
    "scp",
    "small",
    "span",
    "strong",
    "sub",
    "sup",
    "tt",
    "u",
    "underline",
];
/// These stand between words.
const BLOCKS: [&str; 15] =
    ["abstract", "abstracttext", "br", "div", "h1", "h2", "h3", "h4", "h5", "li", "ol", "p", "sec", "title", "ul"];
const LONGEST_TAG: usize = 500;
const LONGEST_ENTITY: usize = 12;

struct Tag<'a> {
    name: &'a str,
    length: usize,
    is_block: bool,
    /// Whether it is a tag like `</i>` or `<br/>`, which no formula looks like.
    closes: bool,
}

/// The known tag that `text` starts with.
fn tag(text: &str) -> Option<Tag<'_>> {
    let end = text.bytes().skip(1).take(LONGEST_TAG).position(|byte| matches!(byte, b'<' | b'>'))? + 1;
    let inside = text[..=end].strip_prefix('<')?.strip_suffix('>')?;
    let bare = inside.trim_start_matches('/').trim_end_matches('/');
    let (name, attributes) = bare.split_once(' ').unwrap_or((bare, ""));
    let (prefix, local) = name.split_once(':').unwrap_or(("", name));
    let is_among = |names: &[&str]| names.iter().any(|known| known.eq_ignore_ascii_case(local));
    let is_known = is_among(&INLINE) || is_among(&BLOCKS) || matches!(prefix, "jats" | "mml");
    let closes = bare.len() < inside.len() || local.eq_ignore_ascii_case("br");
    // In `a<b and c>d`, `and c` is no attribute.
    (is_known && (attributes.trim().is_empty() || attributes.contains('='))).then(|| Tag {
        name,
        length: end + 1,
        is_block: is_among(&BLOCKS),
        closes,
    })
}

/// The text of the entity that `text` starts with, and its length.
fn entity(text: &str) -> Option<(Cow<'static, str>, usize)> {
    let end = text.bytes().take(LONGEST_ENTITY).position(|byte| byte == b';')?;
    let name = text[..end].strip_prefix('&')?;
    let Some(number) = name.strip_prefix('#') else { return Some((resolve_html5_entity(name)?.into(), end + 1)) };
    let code = number.strip_prefix(['x', 'X']).map_or_else(|| number.parse(), |digits| u32::from_str_radix(digits, 16));
    Some((char::from_u32(code.ok()?).filter(|&c| c != '\0')?.to_string().into(), end + 1))
}

pub(crate) fn without_markup(text: &str) -> Cow<'_, str> {
    let marks = || memchr::memchr2_iter(b'<', b'&', text.as_bytes());
    let closed: HashSet<_> =
        marks().filter_map(|at| tag(&text[at..])).filter(|tag| tag.closes).map(|tag| tag.name).collect();
    let (mut plain, mut done) = (String::new(), 0);
    for at in marks() {
        let rest = &text[at..];
        let found = match tag(rest).filter(|tag| closed.contains(tag.name)) {
            Some(tag) => Some((Cow::from(if tag.is_block { " " } else { "" }), tag.length)),
            None => entity(rest),
        };
        if let Some((replacement, length)) = found.filter(|_| at >= done) {
            plain.push_str(&text[done..at]);
            done = at + length;
            if replacement != " "
                || !(plain.ends_with(char::is_whitespace) || text[done..].starts_with(char::is_whitespace))
            {
                plain.push_str(&replacement);
            }
        }
    }
    if done == 0 { text.into() } else { (plain + &text[done..]).trim().to_owned().into() }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn markup_goes_and_comparisons_stay() {
        for (text, plain) in [
            ("B<sub>12</sub>, H<inf>2</inf>O and <I>E. coli</I>", "B12, H2O and E. coli"),
            ("<jats:title>Aim</jats:title><jats:p>Gout<br>is <a href=\"x\">sore</a>.</jats:p>", "Aim Gout is sore."),
            ("&#946;-cell &amp; &alpha;, p &lt; 0.05", "β-cell & α, p < 0.05"),
        ] {
            assert_eq!(without_markup(text), plain);
        }
        for text in ["a < b and c > d", "a<b and c>d, x<i>y", "R&D; <5 mg, >3 <name>", "a<b<i"] {
            assert_eq!(without_markup(text), text);
        }
    }

    proptest! {
        #![proptest_config(crate::seeded_cases())]

        #[test]
        fn the_words_between_tags_are_kept(parts in prop::collection::vec(("[xβ&<>;/#]{0,3}q", "(<i>|</i>|<sub>|</sub>|<p/>)?"), 0..8)) {
            let text: String = parts.iter().flat_map(|(word, tag)| [&**word, tag]).collect();
            prop_assert_eq!(without_markup(&text).matches('q').count(), parts.len());
        }
    }
}
