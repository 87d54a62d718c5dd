//! brat's standoff format.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use super::fields::on_one_line;
use crate::error::{AtPath, Error, Result};
use crate::output::{CurrentRows, Mention};
use crate::store::atomic;

/// Makes a text safe to use as a file name or as one of brat's type names.
fn plain(text: &str) -> String {
    text.chars().take(100).map(|c| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' }).collect()
}

pub(super) fn write(current: &CurrentRows, folder: &Path) -> Result<()> {
    if !atomic::listing(folder).is_empty() {
        return Err(Error::file(folder, "the folder is not empty, and may hold someone's corrections: name a new one"));
    }
    fs::create_dir_all(folder).at(folder)?;
    let (save, mut types) =
        (|name: &str, content: &str| fs::write(folder.join(name), content).at(folder), BTreeSet::new());
    for shard in &current.shards {
        current.visit(shard, true, |document, mentions| {
            let mut stem = plain(document.key.id);
            if folder.join(format!("{stem}.txt")).exists() {
                stem += &format!("-{}", super::fields::suffix(document));
            }
            let (mut text, mut standoff) = (document.text().chars().collect::<Vec<_>>(), String::new());
            let mut attributes = 1..;
            for (number, found) in (1..).zip(mentions) {
                let Mention { start_char, end_char, mention, entity_type, concept_id, concept_name, .. } = found;
                // A line break in a mention would end its line here, so it is a space in both files.
                let mention = on_one_line(mention);
                text.iter_mut().skip(*start_char).zip(mention.chars()).for_each(|(old, new)| *old = new);
                writeln!(standoff, "T{number}\t{} {start_char} {end_char}\t{mention}", plain(entity_type)).ok();
                if let Some((id, name)) = concept_id.as_ref().zip(concept_name.as_ref()) {
                    let id = if id.contains(':') { id.clone() } else { format!("id:{id}") }
                        .replace(char::is_whitespace, "_");
                    writeln!(standoff, "N{number}\tReference T{number} {id}\t{}", on_one_line(name)).ok();
                }
                for (flag, attribute) in found.flags().zip(&mut attributes) {
                    writeln!(standoff, "A{attribute}\t{flag} T{number}").ok();
                }
                types.insert(plain(entity_type) + "\n");
            }
            save(&format!("{stem}.txt"), &String::from_iter(text))?;
            save(&format!("{stem}.ann"), &standoff).map(|()| true)
        })?;
    }
    let attributes = "[attributes]\nnegated\tArg:<ENTITY>\nuncertain\tArg:<ENTITY>\n";
    save("annotation.conf", &format!("[entities]\n{}[relations]\n[events]\n{attributes}", String::from_iter(types)))
}
