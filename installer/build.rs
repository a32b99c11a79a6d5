fn main() {
    // `include_dir!` does not tell cargo what it read, so a new or changed file would be missed.
    println!("cargo::rerun-if-changed=../extension");
}
