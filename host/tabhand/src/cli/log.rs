//! `tabhand log`.

use tabhand_daemon::shared::{RecordExport, RecordName, RecordOf, RecordSearch, local_time};
use tabhand_ipc::Home;
use tabhand_protocol::text::clip;
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::record::{ExportFormat, ExportPiece, RecordedChat, RecordedChats};

use super::terminal::{print, print_raw, visible};
use crate::client::Client;

/// Enough of a UUID to tell a user's chats apart.
const SHORT_ID_CHARS: usize = 8;
const TITLE_CHARS: usize = 60;

#[derive(clap::Args)]
pub struct Log {
    /// Print this chat as Markdown: any unique start of its conversation's id
    #[arg(value_name = "ID")]
    chat: Option<String>,
    /// Print JSON instead
    #[arg(long)]
    json: bool,
    /// List only the chats that hold this text
    #[arg(long, value_name = "TEXT", conflicts_with = "chat")]
    search: Option<String>,
    /// Delete the chat's record. The conversation stays in ChatGPT
    #[arg(long, requires = "chat", conflicts_with = "json")]
    delete: bool,
}

impl Log {
    pub async fn run(self, home: &Home) -> anyhow::Result<()> {
        let mut client = Client::connect(home).await?;
        let Some(start) = self.chat else {
            return list(&mut client, self.search, self.json).await;
        };
        let chat: ChatId = client
            .call(
                "record.named",
                RecordName {
                    start: start.clone(),
                },
            )
            .await?;
        if self.delete {
            client
                .call::<()>("record.delete", RecordOf { chat })
                .await?;
            return Ok(print(format!("Deleted the record of {start}"))?);
        }
        let format = if self.json {
            ExportFormat::Json
        } else {
            ExportFormat::Markdown
        };
        let mut asked = RecordExport {
            chat,
            format,
            after: None,
        };
        loop {
            let ExportPiece { text, next } = client.call("record.export", &asked).await?;
            // The line break that printing adds falls between two entries.
            let text = text.strip_suffix('\n').unwrap_or(&text);
            if self.json {
                print_json(text)?
            } else {
                print(text)?
            }
            asked.after = next;
            if next.is_none() {
                return Ok(());
            }
        }
    }
}

/// JSON leaves direction marks and the upper control characters bare, so they are escaped here.
fn print_json(json: &str) -> std::io::Result<()> {
    let mut shown = String::with_capacity(json.len());
    for c in json.chars() {
        let mut buffer = [0; 4];
        let alone = &*c.encode_utf8(&mut buffer);
        if c < '\u{7f}' || visible(alone) == alone {
            shown.push(c);
        } else {
            shown.extend(alone.encode_utf16().map(|unit| format!("\\u{unit:04x}")));
        }
    }
    print_raw(shown)
}

async fn list(client: &mut Client, search: Option<String>, json: bool) -> anyhow::Result<()> {
    let mut asked = RecordSearch {
        query: search.clone().unwrap_or_default(),
        offset: 0,
    };
    let mut all = Vec::new();
    loop {
        let RecordedChats { chats, more } = client.call("record.chats", &asked).await?;
        all.extend(chats);
        asked.offset = all.len();
        if !more {
            break;
        }
    }
    if json {
        return Ok(print_json(&serde_json::to_string_pretty(&all)?)?);
    }
    if all.is_empty() {
        return Ok(print(match search {
            Some(_) => "No recorded chat holds that text.",
            None => "No chat is recorded. Armed chats are, while `recording.enabled` is on.",
        })?);
    }
    print(format!(
        "{:8}  {:16}  {:>8}  {:>5}  {:>8}  {:>8}  CHAT",
        "ID", "LAST ACTIVE", "MESSAGES", "CALLS", "TOKENS", "ESTIMATE"
    ))?;
    for RecordedChat {
        id,
        conversation,
        title,
        updated,
        messages,
        calls,
        usage,
        excerpt,
        ..
    } in all
    {
        let id: String = conversation
            .map_or(id.0, |id| id.0)
            .chars()
            .take(SHORT_ID_CHARS)
            .collect();
        let (time, price) = (local_time(updated), format!("${:.2}", usage.estimated_usd));
        let (tokens, title) = (usage.total_tokens, clip(&title, TITLE_CHARS));
        print(format!(
            "{id:8}  {time}  {messages:8}  {calls:5}  {tokens:8}  {price:>8}  {title}"
        ))?;
        excerpt.map_or(Ok(()), |excerpt| print(format!("{:10}{excerpt}", "")))?;
    }
    Ok(())
}
