//! `tabhand completions`.

use clap::CommandFactory;

use super::Cli;
use super::terminal::print_raw;

#[derive(clap::Args)]
#[command(after_help = "For bash, add to ~/.bashrc: source <(tabhand completions bash)")]
pub struct Completions {
    shell: clap_complete::Shell,
}

impl Completions {
    pub fn run(self) -> std::io::Result<()> {
        // Into memory first, since the generator panics when its reader has gone.
        let mut script = Vec::new();
        clap_complete::generate(self.shell, &mut Cli::command(), "tabhand", &mut script);
        print_raw(String::from_utf8_lossy(&script).trim_end())
    }
}
