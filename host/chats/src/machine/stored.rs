//! The stored form of the wire types that a chat holds. A store outlives every release and the
//! wire does not, so renaming something on the wire must not change what is stored.
//!
//! A field of such a type is marked `#[serde(with = "stored")]`. Never change a name in this file.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::stored_output::StoredOutput;
use tabhand_protocol::output::Output;
use tabhand_protocol::wire::ids::MessageId;
use tabhand_protocol::wire::views::{
    Goal, HeldReply, HoldReason, Mode, ModelSwitch, Pause, PlanStep, StepStatus, Warning,
    WorkerState,
};

pub(super) trait Storable: Clone {
    type Form: Serialize + DeserializeOwned;
    fn into_stored(self) -> Self::Form;
    fn from_stored(form: Self::Form) -> Self;
}

pub(super) fn serialize<T: Storable, S: Serializer>(value: &T, out: S) -> Result<S::Ok, S::Error> {
    value.clone().into_stored().serialize(out)
}

pub(super) fn deserialize<'de, T: Storable, D: Deserializer<'de>>(input: D) -> Result<T, D::Error> {
    T::Form::deserialize(input).map(T::from_stored)
}

impl<T: Storable> Storable for Option<T> {
    type Form = Option<T::Form>;
    fn into_stored(self) -> Self::Form {
        self.map(T::into_stored)
    }
    fn from_stored(form: Self::Form) -> Self {
        form.map(T::from_stored)
    }
}

impl<T: Storable> Storable for Vec<T> {
    type Form = Vec<T::Form>;
    fn into_stored(self) -> Self::Form {
        self.into_iter().map(T::into_stored).collect()
    }
    fn from_stored(form: Self::Form) -> Self {
        form.into_iter().map(T::from_stored).collect()
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct StoredReport(#[serde(with = "StoredOutput")] Output);

impl Storable for Box<Output> {
    type Form = StoredReport;
    fn into_stored(self) -> StoredReport {
        StoredReport(*self)
    }
    fn from_stored(StoredReport(output): StoredReport) -> Self {
        Self::new(output)
    }
}

/// Declares the stored twin of an enum. A new variant does not compile until it has a name here.
macro_rules! stored_enum {
    ($(#[$meta:meta])* $wire:ident as $form:ident {
        $($variant:ident $({ $($field:ident: $type:ty),* })? = $name:literal,)*
    }) => {
        #[derive(Serialize, Deserialize)]
        $(#[$meta])*
        pub(super) enum $form {
            $(#[serde(rename = $name)] $variant $({ $($field: $type),* })?,)*
        }

        impl Storable for $wire {
            type Form = $form;
            fn into_stored(self) -> $form {
                match self {
                    $(Self::$variant $({ $($field),* })? => $form::$variant $({ $($field),* })?,)*
                }
            }
            fn from_stored(form: $form) -> Self {
                match form {
                    $($form::$variant $({ $($field),* })? => Self::$variant $({ $($field),* })?,)*
                }
            }
        }
    };
}

/// Declares the stored twin of a struct.
macro_rules! stored_struct {
    ($wire:ident as $form:ident { $($(#[$meta:meta])* $field:ident: $type:ty,)* }) => {
        #[derive(Serialize, Deserialize)]
        pub(super) struct $form {
            $($(#[$meta])* $field: $type,)*
        }

        impl Storable for $wire {
            type Form = $form;
            fn into_stored(self) -> $form {
                let Self { $($field),* } = self;
                $form { $($field),* }
            }
            fn from_stored($form { $($field),* }: $form) -> Self {
                Self { $($field),* }
            }
        }
    };
}

stored_enum!(Mode as StoredMode {
    ReadOnly = "read-only",
    Ask = "ask",
    Sandboxed = "sandboxed",
    Auto = "auto",
});

stored_enum!(Pause as StoredPause {
    User = "user",
    MessageCap = "message_cap",
    RateLimit = "rate_limit",
    Allowance = "allowance",
    SendDisabled = "send_disabled",
    SafetyBlock = "safety_block",
    LoggedOut = "logged_out",
    Deleted = "deleted",
    ChatFull = "chat_full",
    TurnFailed = "turn_failed",
    OffersWork = "offers_work",
    WorkMode = "work_mode",
    TwoAnswers = "two_answers",
    WrongLevel = "wrong_level",
    Corrections = "corrections",
    WrongChat = "wrong_chat",
    SendBroken = "send_broken",
    CannotSend = "cannot_send",
    NoProgress = "no_progress",
    CheckFailed = "check_failed",
});

stored_enum!(Warning as StoredWarning {
    TextAltered = "text_altered",
    PrimerLate = "primer_late",
    HandoffFailed = "handoff_failed",
});

stored_enum!(HoldReason as StoredHoldReason {
    Regenerated = "regenerated",
    SentElsewhere = "sent_elsewhere",
});

stored_enum!(StepStatus as StoredStepStatus {
    Pending = "pending",
    InProgress = "in_progress",
    Completed = "completed",
});

stored_enum!(WorkerState as StoredWorkerState {
    Invited = "invited",
    Active = "active",
    Sleeping = "sleeping",
    Waking = "waking",
    Finished = "finished",
    Failed = "failed",
});

stored_enum!(#[serde(tag = "type")] Goal as StoredGoal {
    Goal { text: String, until: Option<String> } = "goal",
    Loop { text: String } = "loop",
});

stored_struct!(HeldReply as StoredHeldReply {
    message: MessageId,
    #[serde(with = "self")]
    reason: HoldReason,
    tools: Vec<String>,
});

stored_struct!(PlanStep as StoredPlanStep {
    step: String,
    #[serde(with = "self")]
    status: StepStatus,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    details: Option<String>,
});

stored_struct!(ModelSwitch as StoredModelSwitch {
    from: String,
    to: String,
});
