//! Fits a chat's messages, its primer and its hand-off to its model's window. ChatGPT drops the
//! oldest text of a longer conversation with no error, and the instructions go first.

use super::model::Chat;
use super::site;
use super::world::World;
use tabhand_protocol::config::Config;
use tabhand_protocol::wire::ids::{BrowserId, ChatId};
use tabhand_protocol::wire::page::ModelWindow;

/// The primer and a few results must fit in a message, however small the window is.
pub(super) const LEAST_MESSAGE_CHARS: usize = 12_000;
/// Even the smallest window holds a text of the user's of this length.
const LEAST_USER_CHARS: usize = 45_000;
/// A window that is only assumed may be much smaller, so the primer comes at least this often.
const PRIMER_AT_LEAST_EVERY: u64 = 30_000;
/// The list is the page's word, and an account has far fewer.
const MAX_STATED_MODELS: usize = 200;

/// The limits of one chat, from its window and the settings.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Sizes {
    /// The tokens that the model can see.
    pub window: u64,
    /// The tokens of all the results in one message.
    pub result_tokens: usize,
    /// The characters of a whole message.
    pub message_chars: usize,
    /// The characters of one text of the user's.
    pub user_chars: usize,
    /// The length at which a working chat is compacted, unless that is turned off.
    pub compact_at: Option<u64>,
    /// The tokens after which the primer, the task and the plan are sent again.
    pub primer_every: u64,
}

impl Sizes {
    pub fn new(config: &Config, window: Option<u64>) -> Self {
        let window = window.unwrap_or(site::ASSUMED_WINDOW);
        let result_tokens = config.relay.result_tokens.or(window as usize / 8);
        let scaled_chars = (result_tokens * 9 / 2).max(LEAST_MESSAGE_CHARS);
        // The last quarter is for one more round of results and for the brief.
        let compact_at = config.compact.at_tokens.or(window as usize * 3 / 4) as u64;
        // The message that holds the primer and the one before its repetition must both fit.
        let room = window.saturating_sub(3 * result_tokens as u64);
        Self {
            window,
            result_tokens,
            message_chars: config.relay.message_chars.or(scaled_chars),
            user_chars: (config.relay.message_chars).or(scaled_chars.max(LEAST_USER_CHARS)),
            compact_at: (compact_at > 0).then_some(compact_at),
            primer_every: room
                .clamp(window / 8, window / 2)
                .min(PRIMER_AT_LEAST_EVERY),
        }
    }
}

impl World {
    pub fn sizes(&self, chat: &Chat) -> Sizes {
        Sizes::new(&self.config, chat.thread.window)
    }

    /// A chat that has been disarmed meanwhile gets the sizes of an unknown model.
    pub fn sizes_of(&self, id: &ChatId) -> Sizes {
        Sizes::new(
            &self.config,
            self.get(id).and_then(|chat| chat.thread.window),
        )
    }

    /// The longest message that the chat is sent, which refusals may have shortened.
    pub fn max_chars(&self, chat: &Chat) -> usize {
        let learnt = chat.thread.max_chars.unwrap_or(usize::MAX);
        self.sizes(chat).message_chars.min(learnt)
    }

    pub(super) fn models_loaded(&mut self, browser: &BrowserId, models: Vec<ModelWindow>) {
        let models = models
            .into_iter()
            .filter(|model| site::is_slug(&model.slug));
        let stated = (models.take(MAX_STATED_MODELS)).map(|model| (model.slug, model.max_tokens));
        self.stated_windows
            .insert(browser.clone(), stated.collect());
        for id in self.live_ids(|chat| chat.thread.lease.browser.as_ref() == Some(browser)) {
            self.measure_window(&id);
        }
    }

    /// Takes the smaller window of the model that was asked for and the one that answered. Until
    /// the browser has listed its models, as after a restart, the last figure stands.
    pub(super) fn measure_window(&mut self, id: &ChatId) {
        let Some(thread) = self.get(id).map(|chat| &chat.thread) else {
            return;
        };
        let browser = thread.lease.browser.as_ref();
        let Some(stated) = browser.and_then(|browser| self.stated_windows.get(browser)) else {
            return;
        };
        let models = [&thread.model, &thread.answered_by].into_iter().flatten();
        let window = (models.filter_map(|model| site::usable_window(*stated.get(model)?))).min();
        if window != thread.window
            && let Ok(chat) = self.edit(id)
        {
            chat.thread.window = window;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use tabhand_protocol::config::Size;

    #[test]
    fn an_unknown_model_is_taken_to_see_80_000_tokens() {
        let expected = Sizes {
            window: 80_000,
            result_tokens: 10_000,
            message_chars: 45_000,
            user_chars: 45_000,
            compact_at: Some(60_000),
            primer_every: 30_000,
        };
        assert_eq!(Sizes::new(&Config::default(), None), expected);
    }

    #[test]
    fn a_number_holds_whatever_the_window() {
        let mut config = Config::default();
        config.relay.result_tokens = Size::Fixed(20_000);
        config.compact.at_tokens = Size::Fixed(0);
        let sizes = Sizes::new(&config, Some(40_000));
        assert_eq!((sizes.result_tokens, sizes.message_chars), (20_000, 90_000));
        assert_eq!((sizes.compact_at, sizes.primer_every), (None, 5000));
        config.relay.message_chars = Size::Fixed(2000);
        assert_eq!(Sizes::new(&config, Some(40_000)).message_chars, 2000);
    }
}
