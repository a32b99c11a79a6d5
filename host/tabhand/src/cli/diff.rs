//! `tabhand diff`.

use anyhow::{Context, bail};
use console::Style;
use tabhand_ipc::Home;
use tabhand_protocol::wire::changes::{
    ChangeView, ChangedFile, ChangesPage, ChangesQuery, DiffQuery, DiffText, FileStatus, Remark,
};

use super::terminal::{diff_style, one_line, print, print_raw, visible};
use crate::client::Client;

#[derive(clap::Args)]
pub struct Diff {
    /// Only the change with this number
    change: Option<i64>,
    /// The changes of the chat whose conversation id starts so, in any folder
    #[arg(long, value_name = "ID")]
    chat: Option<String>,
    /// Files and line counts only
    #[arg(long)]
    stat: bool,
}

impl Diff {
    pub async fn run(self, home: &Home) -> anyhow::Result<()> {
        let mut client = Client::connect(home).await?;
        let ChangesPage {
            changes,
            pruned,
            uncovered,
            ..
        } = self.list(&mut client).await?;
        if changes.is_empty() && pruned == 0 {
            print(if self.chat.is_some() {
                "That chat has changed no file."
            } else {
                "Tabhand has changed no file in this folder."
            })?;
        }
        for change in changes.iter().rev() {
            paint(Style::new().bold(), &heading(change)?)?;
            if let Some(command) = &change.command {
                print(one_line(&format!("  $ {command}")))?;
            }
            if let Some(head) = &change.head {
                print(one_line(&format!("  HEAD {} -> {}", head.from, head.to)))?;
            }
            change
                .files
                .iter()
                .try_for_each(|file| print(row(file, change)))?;
            let shown = change
                .files
                .iter()
                .filter(|file| !self.stat && (!file.undone || self.change.is_some()));
            for file in shown {
                let query = DiffQuery {
                    change: change.id,
                    file: file.path.clone(),
                };
                print_diff(&client.call("changes.diff", query).await?)?;
            }
            print("")?;
        }
        if self.change.is_none() {
            let pruned = (pruned > 0).then(|| Remark::Pruned { count: pruned }.to_string());
            for note in pruned
                .into_iter()
                .chain(uncovered.iter().map(ToString::to_string))
            {
                print(one_line(&note))?;
            }
        }
        Ok(())
    }

    /// Newest first.
    async fn list(&self, client: &mut Client) -> anyhow::Result<ChangesPage> {
        let in_this_folder = self.chat.is_none() && self.change.is_none();
        let mut query = ChangesQuery {
            conversation: self.chat.clone(),
            folder: in_this_folder
                .then(std::env::current_dir)
                .transpose()
                .context("cannot tell the current folder")?,
            before: self.change.map(|id| id.saturating_add(1)),
            limit: self.change.map(|_| 1),
            all_files: Some(true),
            chat: None,
        };
        let mut all = Vec::new();
        loop {
            let page: ChangesPage = client.call("changes.list", &query).await?;
            all.extend(page.changes);
            query.before = all.last().map(|change| change.id);
            match self.change {
                Some(id) if query.before != Some(id) => {
                    bail!(tabhand_daemon::shared::unknown_change(id))
                }
                None if page.more => {}
                Some(_) | None => {
                    return Ok(ChangesPage {
                        changes: all,
                        ..page
                    });
                }
            }
        }
    }
}

fn heading(change: &ChangeView) -> anyhow::Result<String> {
    let time = jiff::Timestamp::from_millisecond(change.time)?
        .to_zoned_datetime(jiff::tz::TimeZone::system());
    let mut heading = format!(
        "change {}  {}  {}",
        change.id,
        time.strftime("%F %T"),
        change.tool
    );
    if let Some(folder) = &change.folder {
        heading += &format!("  in {folder}");
    }
    heading += match (change.undone, change.undoable) {
        (true, _) => "  (undone)",
        (false, false) => "  (cannot be undone)",
        (false, true) => "",
    };
    Ok(heading)
}

fn row(file: &ChangedFile, change: &ChangeView) -> String {
    let letter = match file.status {
        FileStatus::Added => 'A',
        FileStatus::Modified => 'M',
        FileStatus::Moved => 'R',
        FileStatus::Deleted => 'D',
    };
    let from = file
        .moved_from
        .as_ref()
        .map(|from| format!("{from} -> "))
        .unwrap_or_default();
    let counts = if file.secret {
        "(content not shown)".to_owned()
    } else {
        format!("+{} -{}", file.added, file.removed)
    };
    let state = match (file.undone && !change.undone, !file.kept && change.undoable) {
        (true, _) => "  (undone)",
        (false, true) => "  (cannot be undone)",
        (false, false) => "",
    };
    one_line(&format!("  {letter} {from}{}  {counts}{state}", file.path))
}

fn print_diff(diff: &DiffText) -> std::io::Result<()> {
    for line in diff.text.iter().flat_map(|text| text.lines()) {
        paint(diff_style(line), line)?;
    }
    if diff.cut {
        print("[the rest of this file's diff is too long to show]")
    } else {
        Ok(())
    }
}

fn paint(style: Style, line: &str) -> std::io::Result<()> {
    print_raw(style.apply_to(visible(line)))
}
