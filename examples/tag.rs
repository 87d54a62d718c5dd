//! Prints the mentions in a text: `cargo run --release --example tag -- out/pubmed/model "Aspirin for gout."`

use syngen_pipeline::Tagger;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let [folder, text] = [1, 2].map(|position| std::env::args().nth(position).ok_or("give a model folder and a text"));
    let tagger = Tagger::open(folder?)?;
    for found in tagger.annotate(&text?)? {
        println!("{}\t{}\t{}", found.mention, found.entity_type, found.concept_id.unwrap_or_default());
    }
    Ok(())
}
