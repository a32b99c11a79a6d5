//! A model of the user, who steps in at any time, and attends to a chat that asks for them.

use tabhand_protocol::error::Result;
use tabhand_protocol::identity::Identity;
use tabhand_protocol::wire::ids::{ChatId, ConversationId, DeliveryId, MessageId};
use tabhand_protocol::wire::page::{Ending, PageEvent, UserMessage};
use tabhand_protocol::wire::views::{Activity, Goal, Mode};

use super::Simulation;
use super::browsers::{BROWSERS, TabKey, browser_id};
use super::chatgpt::{Outcome, calls_in};
use super::runtime::text_of;
use crate::machine::{Answer, Arming, Chat, Finished, Input, Start, UserAction, Writing, marker};

fn arming() -> Arming {
    Arming {
        folder: "/project".into(),
        mode: Mode::Auto,
        relay: true,
    }
}

pub fn goal() -> Option<Goal> {
    Some(Goal::Goal {
        text: "The tests pass.".into(),
        until: None,
    })
}

pub fn start(browser: usize, goal: Option<Goal>) -> Start {
    Start {
        arming: arming(),
        task: "task".into(),
        model: None,
        effort: None,
        pictures: Vec::new(),
        goal,
        browser: Some(browser_id(browser)),
    }
}

impl Simulation {
    pub(super) fn start_chat(&mut self) {
        let browser = self.random.usize(..BROWSERS);
        if self.random.u8(..4) == 0 {
            return self.arm_empty_tab(browser);
        }
        let goal = goal().filter(|_| self.random.bool());
        self.start_task(browser, goal);
    }

    pub(super) fn start_task(&mut self, browser: usize, goal: Option<Goal>) {
        self.step(Input::Start(start(browser, goal))).unwrap();
    }

    fn arm_empty_tab(&mut self, browser: usize) {
        let key = self.open(browser, None, None);
        self.hear_out(key);
        let arm = Input::Arm {
            browser: browser_id(browser),
            tab: key.1,
            arming: arming(),
        };
        self.step(arm).unwrap();
        self.write(key);
    }

    /// Does something to a chat through the control, the panel or the command line.
    pub(super) fn act(&mut self, id: &ChatId, action: UserAction) -> Result<Answer> {
        use UserAction::{Compact, Continue, Paste, Pause, Queue, RunHeld, Stop, Write};
        self.check_always();
        let lead = self.world().known(id)?.lead().clone();
        let halts = matches!(action, Pause | Stop);
        let resumes = matches!(
            action,
            Compact | Continue | Paste { .. } | RunHeld { .. } | Write(_)
        );
        let queues = matches!(action, Queue(_));
        let answer = self.step(Input::User(id.clone(), action))?;
        if halts {
            self.ledger.halted.insert(lead);
        } else if resumes {
            self.ledger.halted.remove(&lead);
        }
        if resumes || queues {
            self.ledger.spoken_to.insert(id.clone());
        }
        Ok(answer)
    }

    pub(super) fn step_in(&mut self) {
        let tab = self.random.choice(self.browsers.tabs_where(|_| true));
        match (self.random.choice(self.primes()), tab) {
            (_, Some(tab)) if self.random.u8(..3) > 0 => self.use_tab(tab),
            (Some(prime), _) => self.use_control(&prime),
            (None, _) => {}
        }
    }

    fn use_control(&mut self, prime: &ChatId) {
        let action = match self.random.u8(..12) {
            0 => UserAction::Pause,
            1 => UserAction::Stop,
            2 => UserAction::Continue,
            3 => UserAction::SetGoal(goal()),
            4 => UserAction::SetGoal(Some(Goal::Loop {
                text: "Again.".into(),
            })),
            5 => UserAction::Queue(self.chatgpt.unique("queued")),
            6 => UserAction::CancelCompact,
            10 => UserAction::Write(Box::new(Writing {
                text: self.random.bool().then(|| self.chatgpt.unique("queued")),
                ..Writing::default()
            })),
            11 => UserAction::OpenTab,
            _ => UserAction::Compact,
        };
        let _ = self.act(prime, action);
    }

    fn use_tab(&mut self, key: TabKey) {
        let Some(id) = self.browsers.tab(key).shows.clone() else {
            self.hear_out(key);
            return self.write(key);
        };
        let chat = self
            .world()
            .in_conversation(&id)
            .map(|chat| chat.id.clone());
        let kind = self.random.u8(..10);
        if let Some(chat) = chat.as_ref().filter(|_| kind < 2) {
            return self.paste_any(chat, &id);
        }
        // A person is slower than a page, so whatever they see has been reported.
        for tab in self.browsers.showing(&id) {
            self.hear_out(tab);
        }
        match (kind, chat) {
            (2, _) => {
                let other = self.open(BROWSERS - 1 - key.0, None, Some(id));
                self.hear_out(other);
            }
            _ if self.obstacle(key).is_some() => self.press_stop(key),
            (3..=5, _) => self.regenerate(key),
            (6, _) => {
                self.reach("a question is edited");
                self.write(key);
                let conversation = self.chatgpt.edit(&id);
                let old = conversation
                    .exchanges
                    .remove(conversation.exchanges.len() - 2);
                conversation.replaced.push(old);
            }
            (7, Some(chat)) => self.carry_by_hand(&chat, key),
            (8, _) => self.write_elsewhere(key),
            _ => self.write(key),
        }
    }

    pub(super) fn press_stop(&mut self, key: TabKey) {
        let tab = self.browsers.tab(key);
        let conversation = tab.shows.clone().unwrap();
        tab.events.push_back(PageEvent::Stopped {
            conversation: conversation.clone(),
        });
        self.end_turn(&conversation, Ending::Stopped, true);
    }

    pub(super) fn regenerate(&mut self, key: TabKey) {
        self.reach("a reply is regenerated");
        let id = self.browsers.tab(key).shows.clone().unwrap();
        let replaced = self.newest_reply(key);
        let exchange = self.chatgpt.last_exchange(&id);
        (exchange.outcome, exchange.regenerated) = (Outcome::Answering, true);
        let asked = exchange.asked.clone();
        self.report_request(key, &asked, true);
        self.ledger.unheard.insert(asked.id.clone());
        self.ledger.by_user.insert(asked.id, replaced);
        self.tell_tabs(&id, None);
    }

    pub(super) fn write(&mut self, key: TabKey) {
        let page = self.browsers.tab(key).page.clone();
        let mut text = self.chatgpt.unique("words");
        if !self.happens(4)
            && let Ok(Answer::Addition(_, delivery)) = self.step(Input::UserIsSending { page })
        {
            text += &marker(&delivery);
        }
        self.submit_own(key, text);
    }

    fn submit_own(&mut self, key: TabKey, text: String) {
        let chat = self.world().in_tab(&browser_id(key.0), key.1);
        let armed = chat.filter(|chat| chat.thread.launch.is_none());
        let (armed, replaced) = (armed.map(|chat| chat.id.clone()), self.newest_reply(key));
        let message = self.submit(key, armed, text);
        self.ledger.unheard.insert(message.clone());
        self.ledger.by_user.insert(message, replaced);
    }

    /// The user writes from a phone, and the tab shows that once it is reloaded.
    pub(super) fn write_elsewhere(&mut self, key: TabKey) {
        let id = self.browsers.tab(key).shows.clone().unwrap();
        let asked = UserMessage {
            id: MessageId(self.chatgpt.unique("message")),
            text: self.chatgpt.unique("words"),
        };
        self.chatgpt.ask(&id, asked);
        self.chatgpt.end_turn(&id, Ending::Finished, true);
        self.reload(key);
    }

    fn newest_reply(&self, key: TabKey) -> Option<String> {
        let conversation = &self.chatgpt.conversations[self.browsers.tabs[&key].shows.as_ref()?];
        Some(conversation.reply()?.text.clone())
    }

    fn carry_by_hand(&mut self, chat: &ChatId, key: TabKey) {
        // To copy an unconfirmed message is to send it again on purpose.
        if (self.world().get(chat)).is_none_or(|chat| chat.delivery.is_some()) {
            return;
        }
        let Ok(Answer::Contents(contents)) = self.act(chat, UserAction::Copy) else {
            return;
        };
        let delivery = DeliveryId(self.chatgpt.unique("copy"));
        let text = text_of(&delivery, &contents.items);
        let copied = Finished::Copied {
            delivery,
            contents,
            text: text.clone(),
        };
        if self.step(Input::Done(chat.clone(), copied)).is_ok() {
            self.reach("a message is carried by hand");
            self.submit_own(key, text);
            self.hear_out(key);
        }
    }

    /// Pastes the newest reply or, by mistake, one that has run.
    fn paste_any(&mut self, chat: &ChatId, id: &ConversationId) {
        let conversation = &self.chatgpt.conversations[id];
        let is_by_user = self
            .ledger
            .by_user
            .contains_key(&conversation.last().asked.id);
        // With no page to go by, a final answer counts each time that it is pasted.
        let is_seen = self.world().can_read(self.chat(chat));
        let replies = conversation.exchanges.iter().rev().enumerate();
        let texts = replies.filter_map(|(age, exchange)| match &exchange.outcome {
            Outcome::Ended(reply) if reply.ending == Ending::Finished => {
                let is_newest =
                    age == 0 && !is_by_user && (is_seen || !calls_in(&reply.text).is_empty());
                (is_newest || self.ledger.started.contains(&reply.text)).then(|| reply.text.clone())
            }
            _ => None,
        });
        let texts = Vec::from_iter(texts.take(2));
        // Once a message has been copied out, the same calls may rightly come again.
        if !self.chat(chat).thread.hand_work.copied_since_read
            && let Some(text) = self.random.choice(texts)
        {
            let is_taken = self.paste(chat, text).is_ok();
            self.reach(if is_taken {
                "a paste is taken"
            } else {
                "a paste is refused"
            });
        }
    }

    pub(super) fn paste(&mut self, chat: &ChatId, text: String) -> Result<Answer> {
        let (calls, caller) = (calls_in(&text), Identity::Vouched(chat.clone()));
        self.act(
            chat,
            UserAction::Paste {
                text,
                calls,
                caller,
            },
        )
    }

    /// Does what the badge asks for, and tells whether any chat is still unsettled.
    pub(super) fn attend(&mut self) -> bool {
        let at_work = |chat: &Chat| chat.is_shown() && chat.is_awake();
        let mut unsettled = false;
        for id in self.world().all_ids(at_work) {
            if let Some(chat) = self.world().get(&id).cloned() {
                let activity = self.world().activity(&chat);
                let is_idle = matches!(activity, Activity::Idle | Activity::Ready);
                unsettled |= self.attend_to(&chat, activity) || !is_idle || !chat.is_prime();
            }
        }
        unsettled
    }

    /// Tells whether there was anything to do.
    fn attend_to(&mut self, chat: &Chat, activity: Activity) -> bool {
        let tab = (chat.conversation.as_ref()).and_then(|own| self.browsers.showing(own).pop());
        let held = chat.thread.held.as_ref().map(|held| held.message.clone());
        let action = match (&chat.conversation, tab, activity, held) {
            (Some(own), None, ..) if chat.is_prime() => {
                let browser = self.random.usize(..BROWSERS);
                self.open(browser, None, Some(own.clone()));
                return true;
            }
            (Some(own), Some(_), ..)
                if matches!(
                    self.chatgpt.conversations[own].last().outcome,
                    Outcome::Undecided
                ) && self.random.bool() =>
            {
                self.reach("the user chooses an answer");
                self.end_turn(own, Ending::Finished, self.faulty);
                return true;
            }
            (.., Some(message)) => {
                self.reach("a held reply is run");
                UserAction::RunHeld {
                    message,
                    caller: Identity::Vouched(chat.id.clone()),
                }
            }
            (_, _, Activity::Paused { .. }, _) => UserAction::Continue,
            (_, Some(tab), Activity::Unconfirmed, _) if chat.is_prime() => {
                self.reload(tab);
                return true;
            }
            (None, _, Activity::Unconfirmed, _) if chat.is_prime() => UserAction::Skip,
            _ => return false,
        };
        let _ = self.act(&chat.id, action);
        true
    }
}
