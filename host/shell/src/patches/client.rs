//! The program's side: it sends one patch and prints the answer.

use std::io::{self, BufRead, BufReader, IsTerminal, Read, Write};
use std::path::Path;
use std::process::ExitCode;

use super::record::{self, MAX_PATCH_BYTES};
use super::{CHANNEL_VARIABLE, random, system};
use crate::shell::program_name;
use crate::syntax::PATCH_PROGRAMS;

const USAGE: &str = "give the patch on standard input, or as the one argument";
const NO_ANSWER: &str = "apply_patch: Tabhand stopped before it answered, so the patch \
                                    may or may not have been applied. Look at the files.";

/// If this process was started as `apply_patch`, does that job and gives the exit code.
pub fn run_if_called() -> Option<ExitCode> {
    let name = program_name(&std::env::args_os().next()?.to_string_lossy());
    if !PATCH_PROGRAMS.contains(&name.as_str()) {
        return None;
    }
    // A closed output, as before `| head`, changes nothing about the outcome.
    Some(match run() {
        Ok(text) => {
            _ = writeln!(io::stdout(), "{}", text.trim_end());
            ExitCode::SUCCESS
        }
        Err(text) => {
            _ = writeln!(io::stderr(), "{}", text.trim_end());
            ExitCode::FAILURE
        }
    })
}

fn run() -> Result<String, String> {
    let id = random().to_string();
    let answers =
        send(&id).map_err(|cause| format!("apply_patch: {cause}. The patch was not applied."))?;
    let mut answers = BufReader::new(answers);
    loop {
        let mut bytes = Vec::new();
        let mut bounded = answers.by_ref().take(record::MAX_BYTES);
        if !matches!(bounded.read_until(record::END, &mut bytes), Ok(1..)) {
            return Err(NO_ANSWER.to_owned());
        }
        // Any other answer was for a program that did not live to read it.
        if let Some([_, verdict, text]) = record::decode(&bytes).filter(|texts| texts[0] == id) {
            return if verdict == record::APPLIED {
                Ok(text)
            } else {
                Err(text)
            };
        }
    }
}

fn send(id: &str) -> io::Result<impl Read + use<>> {
    let patch = patch()?;
    let folder = std::env::current_dir()?.into_os_string().into_string();
    let folder = folder.map_err(|_| io::Error::other("the folder's name is not Unicode"))?;
    let channel = std::env::var_os(CHANNEL_VARIABLE).unwrap_or_default();
    system::send(Path::new(&channel), &record::encode([id, &folder, &patch])).map_err(|cause| {
        io::Error::other(format!(
            "it works only within a running job of Tabhand, and with that job's {CHANNEL_VARIABLE} ({cause})"
        ))
    })
}

fn patch() -> io::Result<String> {
    let mut arguments: Vec<_> = std::env::args_os().skip(1).collect();
    let mut bytes = Vec::new();
    match arguments.pop() {
        Some(patch) if arguments.is_empty() => bytes = patch.into_encoded_bytes(),
        None if !io::stdin().is_terminal() => {
            (io::stdin().take(MAX_PATCH_BYTES as u64 + 1)).read_to_end(&mut bytes)?;
        }
        _ => return Err(io::Error::other(USAGE)),
    }
    if bytes.len() > MAX_PATCH_BYTES {
        let limit = MAX_PATCH_BYTES >> 20;
        return Err(io::Error::other(format!("the patch is over {limit} MiB")));
    }
    match String::from_utf8(bytes) {
        Ok(patch) if patch.trim().is_empty() => Err(io::Error::other(USAGE)),
        Ok(patch) if !patch.contains('\0') => Ok(patch),
        _ => Err(io::Error::other("the patch is not UTF-8 text")),
    }
}
