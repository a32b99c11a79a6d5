//! Checks the model and the reasoning effort that a chat really runs on. The page's picker can show
//! another level than it sends, so only requests and answers count.

use super::input::Handled;
use super::model::Chat;
use super::site::{self, Level};
use super::world::World;
use tabhand_protocol::text::clip;
use tabhand_protocol::wire::ids::ChatId;
use tabhand_protocol::wire::page::Sent;
use tabhand_protocol::wire::views::{ModelSwitch, Pause};

const MAX_MODEL_HINTS: usize = 12;
const MAX_SHOWN_CHARS: usize = 80;

impl Chat {
    /// The effort to choose in the picker of a tab that Tabhand has opened. Choosing one would
    /// leave Pro, which is a step of the same picker.
    pub fn effort_to_pick(&self) -> Option<String> {
        let launch = self
            .thread
            .launch
            .as_ref()
            .filter(|_| self.thread.lease.ours || self.thread.effort_is_due)?;
        let is_pro = launch.model.as_deref().is_some_and(site::is_pro_model);
        launch.effort.clone().filter(|_| !is_pro)
    }

    /// The effort that its last request carried, if that is not the one that Tabhand was to pick.
    pub fn other_effort(&self) -> Option<String> {
        let thread = &self.thread;
        let asked = thread.launch.as_ref()?.effort.as_deref()?;
        let (model, effort) = (thread.model.as_deref()?, thread.effort.as_deref());
        let level = Level::of_request(Some(model), effort);
        let sent = match level {
            Some(Level::Pro) => "pro",
            _ => effort.unwrap_or("none"),
        };
        (Level::named(asked) != level && !thread.effort_is_due).then(|| sent.to_owned())
    }
}

impl World {
    pub(super) fn saw_model(&mut self, model: Option<&str>) {
        if let Some(model) = model.filter(|model| site::is_slug(model)) {
            self.models.retain(|known| known != model);
            self.models.push(model.to_owned());
            (self.models).drain(..self.models.len().saturating_sub(MAX_MODEL_HINTS));
        }
    }

    pub(super) fn check_request(&mut self, id: &ChatId, sent: &Sent, by_user: bool) -> Handled {
        let thread = &mut self.edit(id)?.thread;
        let asked = thread
            .launch
            .as_ref()
            .and_then(|launch| launch.model.clone());
        let expected = thread.model.take().or(asked);
        let clipped =
            |text: &Option<String>| text.as_deref().map(|text| clip(text, MAX_SHOWN_CHARS));
        (thread.model, thread.effort) = (clipped(&sent.model), clipped(&sent.effort));
        if expected != thread.model {
            thread.answered_by = None;
            // The user sees the picker when they send a message themselves.
            if let Some((from, to)) = expected.zip(thread.model.clone()).filter(|_| !by_user) {
                thread.switched = Some(ModelSwitch { from, to });
            }
        }
        self.measure_window(id);
        let chat = self.chat(id)?;
        if sent.model.as_deref().is_some_and(site::is_work_model) {
            self.halt(id, Pause::WorkMode);
        } else if !by_user && !chat.thread.level_accepted && self.level_mismatch(chat).is_some() {
            self.halt(id, Pause::WrongLevel);
        }
        Ok(())
    }

    pub(super) fn check_answer(&mut self, id: &ChatId, model: Option<&str>) -> Handled {
        let Some(model) = model.filter(|model| site::is_slug(model)) else {
            return Ok(());
        };
        let thread = &mut self.edit(id)?.thread;
        thread.answered_by = Some(model.to_owned());
        match thread
            .model
            .as_ref()
            .filter(|asked| site::is_other_model(asked, model))
        {
            Some(asked) => {
                thread.switched = Some(ModelSwitch {
                    from: asked.clone(),
                    to: model.to_owned(),
                });
            }
            None => drop(thread.switched.take_if(|switch| switch.from == model)),
        }
        self.measure_window(id);
        Ok(())
    }

    /// Tells a prime how its worker's last request differed from what was asked for, if it did.
    pub fn level_mismatch(&self, chat: &Chat) -> Option<String> {
        let thread = &chat.thread;
        let launch = thread.launch.as_ref().filter(|_| chat.worker().is_some())?;
        let (model, effort) = (thread.model.as_deref()?, thread.effort.as_deref());
        let level = Level::of_request(Some(model), effort);
        let prime_model = self
            .get(chat.lead())
            .and_then(|lead| lead.thread.model.as_deref());
        // Pro has an allowance of its own, which nobody means to spend by default.
        let pro_is_meant = launch
            .model
            .as_deref()
            .or(prime_model)
            .is_some_and(site::is_pro_model);
        let mut differences = Vec::new();
        if let Some(asked) = launch.model.as_deref().filter(|asked| *asked != model) {
            differences.push(format!(
                "You asked for model {asked}, but its page sent {model}."
            ));
        }
        match launch.effort.as_deref() {
            Some(_) if level == Some(Level::Pro) && launch.model.as_deref() == Some(model) => {}
            Some(asked) if Level::named(asked) != level => {
                let carried = effort.filter(|_| level != Some(Level::Pro));
                differences.push(format!(
                    "You asked for reasoning effort {asked}, but its page sent {}.",
                    carried.unwrap_or(if level == Some(Level::Pro) {
                        "pro"
                    } else {
                        "none"
                    })
                ));
            }
            None if level == Some(Level::Pro) && !pro_is_meant && differences.is_empty() => {
                differences.push(format!("Nobody asked for Pro, but its page sent {model}."));
            }
            _ => {}
        }
        (!differences.is_empty()).then(|| differences.join(" "))
    }
}
