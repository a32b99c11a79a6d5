//! A round trip to each paired browser, and the page check of its ChatGPT tabs. Nothing is sent.

use std::time::Duration;

use futures::future::join_all;
use tabhand_protocol::error::{Code, Error, Result};
use tabhand_protocol::wire::browser::{CheckPage, ListTabs, Order};
use tabhand_protocol::wire::ids::BrowserId;
use tabhand_protocol::wire::page::{Obstacle, PageCheck};

use super::{Check, Finding, Findings};
use crate::daemon::Daemon;

/// Tabs of one browser are alike, and each check types into a composer.
const TABS_CHECKED: usize = 3;
/// A frozen tab never answers, and someone is watching the terminal.
const ANSWER_LIMIT: Duration = Duration::from_secs(30);

const PAGE_CHANGED: &str = "Reload the tab. If that does not help, ChatGPT has changed: work by \
    hand from the side panel, and send us the file that `tabhand doctor --report` writes.";

pub async fn examine(daemon: &Daemon) -> Findings {
    let mut findings = Findings::default();
    let paired = daemon.browsers.paired();
    if paired.is_empty() {
        let folder = daemon.home.extension_dir().display().to_string();
        let fix = format!(
            "Start the browser. At chrome://extensions, reload Tabhand; if it is not there, turn \
             on Developer mode, press Load unpacked and choose {folder}"
        );
        findings.checks.push(Check::fail(
            Finding::Unpaired(folder),
            "Pairing",
            "no browser is paired",
            &fix,
        ));
    }
    for (browser, name) in paired {
        findings.versions.push(format!(
            "{name}, extension {}",
            tabhand_protocol::wire::VERSION
        ));
        let mut tabs = match ask(daemon, &browser, ListTabs {}).await {
            Ok(tabs) => tabs,
            Err(error) => {
                let fix = "Reload the extension at chrome://extensions.";
                let check = Check::fail(
                    Finding::ExtensionSilent,
                    "Pairing",
                    "the extension does not answer",
                    fix,
                );
                findings
                    .checks
                    .push(check.detail(format_args!("{name}: {error}")));
                continue;
            }
        };
        let answers = Check::ok(
            Finding::PairingOk,
            "Pairing",
            "the extension answers, and is of this version",
        );
        findings.checks.push(answers.detail(&name));
        if tabs.is_empty() {
            let fix = "Open chatgpt.com, sign in, and check again.";
            let links = [
                (Finding::ReadingUntried, "Can read"),
                (Finding::SendingUntried, "Can send"),
            ];
            let summary = "not tried: no ChatGPT tab is open";
            findings
                .checks
                .extend(links.map(|(finding, link)| Check::warn(finding, link, summary, fix)));
        }
        daemon.chats.read(|world| {
            // A tab that cannot send goes first, and then those of the other armed chats.
            tabs.sort_by_cached_key(|tab| {
                let chat = world.in_tab(&browser, *tab);
                (chat.is_none(), chat.map(|chat| world.view(chat).can_send))
            });
        });
        let pages = tabs.into_iter().take(TABS_CHECKED);
        for page in join_all(pages.map(|tab| ask(daemon, &browser, CheckPage { tab }))).await {
            match page {
                Ok(page) => {
                    findings.checks.extend([can_read(&page), can_send(&page)]);
                    findings.checks.extend(fallbacks(&page));
                    findings.checks.extend(selectors(&page));
                    findings.pages.push(page);
                }
                Err(error) => findings.checks.push(
                    Check::fail(
                        Finding::TabSilent,
                        "Can read",
                        "a ChatGPT tab does not answer",
                        "Reload the tab.",
                    )
                    .detail(error),
                ),
            }
        }
    }
    findings
}

async fn ask<O: Order>(daemon: &Daemon, browser: &BrowserId, order: O) -> Result<O::Answer> {
    let answer = tokio::time::timeout(ANSWER_LIMIT, daemon.browsers.order(browser, &order)).await;
    answer.map_err(|_| Error::new(Code::Timeout, format!("no answer in {ANSWER_LIMIT:?}.")))?
}

fn can_read(page: &PageCheck) -> Check {
    if page.can_read {
        Check::ok(
            Finding::ReadingOk,
            "Can read",
            "the page's traffic is being followed",
        )
    } else {
        Check::fail(
            Finding::ReadingFails,
            "Can read",
            "the page's traffic is not understood",
            PAGE_CHANGED,
        )
    }
}

fn can_send(page: &PageCheck) -> Check {
    let untried = |finding, summary, fix| Check::warn(finding, "Can send", summary, fix);
    let failed = |finding, summary| Check::fail(finding, "Can send", summary, PAGE_CHANGED);
    match page.obstacle {
        None => Check::ok(
            Finding::SendingOk,
            "Can send",
            "the composer takes text and offers Send",
        ),
        Some(_) if page.unsure => untried(
            Finding::SendingSlow,
            "Send was not ready in time, but the tab is hidden and may only be slow",
            "Bring the tab to the front, and check again.",
        ),
        Some(Obstacle::Answering) => untried(
            Finding::Answering,
            "not tried: ChatGPT is answering",
            "Check again when it has finished.",
        ),
        Some(Obstacle::Draft | Obstacle::Composing | Obstacle::Editing) => untried(
            Finding::Draft,
            "not tried: the composer holds your draft",
            "Send or clear it, and check again.",
        ),
        Some(Obstacle::WrongPlace) => untried(
            Finding::SendingUntried,
            "not tried: the tab shows no chat",
            "Sign in, open a chat, and check again.",
        ),
        Some(Obstacle::LoggedOut) => Check::fail(
            Finding::LoggedOut,
            "Can send",
            "the browser is logged out of ChatGPT",
            "Log in, and check again.",
        ),
        Some(Obstacle::NoEditor) => failed(Finding::NoEditor, "the composer was not found"),
        Some(Obstacle::ReadBack) => {
            failed(Finding::TextNotKept, "the composer did not keep the text")
        }
        Some(Obstacle::NoSend) => failed(Finding::NoSend, "no way to send works"),
        Some(Obstacle::SendDisabled) => Check::fail(
            Finding::SendDisabled,
            "Can send",
            "the Send button stayed disabled",
            "Read any notice beside ChatGPT's message box. The control can copy a waiting message.",
        ),
        Some(Obstacle::WorkMode) => Check::fail(
            Finding::WorkMode,
            "Can send",
            "the page could not be switched from Work to Chat",
            "Switch it yourself, or start a new chat in Chat mode.",
        ),
        Some(Obstacle::Upload) => failed(
            Finding::UploadFails,
            "the composer did not take an attachment",
        ),
    }
}

fn fallbacks(page: &PageCheck) -> Option<Check> {
    let summary = "Tabhand runs on fallbacks: it finds the editor by its role, or sends with Enter";
    page.fallbacks
        .then(|| Check::warn(Finding::Fallbacks, "Page", summary, PAGE_CHANGED))
}

fn selectors(page: &PageCheck) -> Option<Check> {
    let failed = page
        .selectors
        .iter()
        .filter(|one| !one.valid || (one.expected && one.hits == 0));
    let names: Vec<_> = failed.map(|one| one.name.as_str()).collect();
    let fix = "Give each a CSS selector that matches, in the side panel or in selectors.json.";
    let check = Check::warn(
        Finding::SelectorsFail,
        "Selectors",
        "some are invalid or match nothing",
        fix,
    );
    (!names.is_empty()).then(|| check.detail(names.join(", ")))
}
