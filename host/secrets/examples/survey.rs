//! Lists what would be masked in the text files of some folders, to count false masks:
//! `cargo run --example survey -- FOLDER…`

use tabhand_secrets::Masker;

fn main() {
    let masker = Masker::new(b"", Vec::new());
    for folder in std::env::args().skip(1) {
        let (mut files, mut bytes, mut masks) = (0, 0, 0);
        let mut walk = ignore::WalkBuilder::new(&folder);
        for entry in walk.standard_filters(false).build().flatten() {
            let Ok(text) = std::fs::read_to_string(entry.path()) else {
                continue;
            };
            (files, bytes) = (files + 1, bytes + text.len());
            for secret in masker.find(&text) {
                masks += 1;
                let start: String = text[secret.range].chars().take(60).collect();
                println!("{}\t{}\t{start}", secret.name, entry.path().display());
            }
        }
        eprintln!(
            "{folder}: {masks} masks in {files} files of {} MiB",
            bytes >> 20
        );
    }
}
