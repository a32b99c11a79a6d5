use std::cell::Cell;

use super::*;
use crate::fake::{Fake, allow, window};
use crate::{Button, Desktop, Rect};

fn screen() -> Fake {
    Fake::new(&[(Rect::new(0, 0, 100, 100), 1.0)])
}

fn run(fake: &Fake, actions: Vec<Action>, gate: Gate<'_>) -> Result<Outcome, Refusal> {
    let desktop = Desktop::default();
    let session = fake.session(&desktop);
    let frame = Some(
        session
            .screenshot(Target::AllMonitors, 320)
            .unwrap()
            .frame
            .id,
    );
    session.run(
        &Batch {
            actions,
            frame,
            ..Batch::default()
        },
        gate,
    )
}

fn keys(chord: &str) -> Action {
    Action::Keypress(vec![chord.to_owned()])
}

#[test]
fn a_chord_that_fails_halfway_leaves_no_key_down() {
    for failing in ["+a", "-a"] {
        let fake = screen();
        fake.0.borrow_mut().failing = Some(failing.to_owned());
        let outcome = run(&fake, vec![keys("ctrl+shift+a"), keys("b")], &allow).unwrap();
        assert_eq!(
            fake.events(),
            ["+ctrl", "+shift", "+a", "-a", "-shift", "-ctrl"]
        );
        assert_eq!(
            (outcome.completed, outcome.failure.unwrap().route),
            (vec![], Route::Keyboard)
        );
    }
}

#[test]
fn a_drag_that_fails_halfway_leaves_no_button_down() {
    let fake = screen();
    fake.0.borrow_mut().failing = Some("to 20,0".to_owned());
    let path = vec![Point { x: 0, y: 0 }, Point { x: 40, y: 0 }];
    let outcome = run(&fake, vec![Action::Drag(path, Button::Left)], &allow).unwrap();
    assert_eq!(
        fake.events(),
        ["to 0,0", "+Left", "to 10,0", "to 20,0", "-Left"]
    );
    assert!(outcome.failure.is_some());
}

#[test]
fn the_gate_is_asked_before_each_step_and_within_long_text() {
    let fake = screen();
    let until_typed = |_| {
        if fake.events().is_empty() {
            Ok(())
        } else {
            Err("stopped".into())
        }
    };
    let outcome = run(&fake, vec![keys("a"), keys("b")], &until_typed).unwrap();
    assert_eq!(
        (outcome.completed, fake.events()),
        (vec![Route::Keyboard], vec!["+a".into(), "-a".into()])
    );
    assert!(matches!(outcome.failure.unwrap().error, Error::Halted(_)));

    fake.0.borrow_mut().events.clear();
    let outcome = run(&fake, vec![Action::Type("x".repeat(250))], &until_typed).unwrap();
    assert_eq!(
        (outcome.completed, fake.events()),
        (vec![], vec!["x".repeat(100)])
    );
}

#[test]
fn any_line_ending_is_one_enter() {
    let fake = screen();
    run(&fake, vec![Action::Type("a\r\n\r😀\tb".to_owned())], &allow).unwrap();
    assert_eq!(
        fake.events(),
        [
            "a", "+enter", "-enter", "+enter", "-enter", "😀", "+tab", "-tab", "b"
        ]
    );
}

#[test]
fn the_least_scroll_is_one_notch() {
    let fake = screen();
    run(
        &fake,
        vec![Action::Scroll {
            at: Point { x: 1, y: 1 },
            x: -3,
            y: 260,
        }],
        &allow,
    )
    .unwrap();
    assert_eq!(fake.events(), ["to 1,1", "Horizontal -1", "Vertical 3"]);
}

#[test]
fn a_window_that_moves_during_a_batch_is_not_clicked() {
    let fake = screen();
    fake.0.borrow_mut().windows = vec![window(1, "editor", Rect::new(0, 0, 50, 50))];
    let moving = |_| {
        let mut state = fake.0.borrow_mut();
        state.windows[0].bounds.x = state.events.len() as i32;
        Ok(())
    };
    let actions = vec![keys("a"), Action::Click(Point { x: 9, y: 9 }, Button::Left)];
    let failure = run(&fake, actions, &moving).unwrap().failure.unwrap();
    assert!(matches!(
        failure,
        Failure {
            route: Route::Pointer,
            error: Error::FrameChanged { .. }
        }
    ));
    assert_eq!(fake.events(), ["+a", "-a"]);
}

#[test]
fn a_tab_chord_is_refused_however_the_browser_came_to_the_front() {
    let fake = screen();
    fake.0.borrow_mut().windows = vec![window(1, "Chromium", Rect::new(0, 0, 50, 50))];
    let refusal = run(&fake, vec![Action::Focus(1), keys("ctrl+w")], &allow).unwrap_err();
    assert!(matches!(
        refusal,
        Refusal {
            index: Some(1),
            error: Error::BrowserChord { .. }
        }
    ));

    let clicks_focus = |_| {
        let mut state = fake.0.borrow_mut();
        state.windows[0].active = !state.events.is_empty();
        Ok(())
    };
    let actions = vec![
        Action::Click(Point { x: 9, y: 9 }, Button::Left),
        keys("ctrl+w"),
    ];
    let failure = run(&fake, actions, &clicks_focus).unwrap().failure.unwrap();
    assert!(matches!(failure.error, Error::BrowserChord { .. }));
    assert_eq!(fake.events(), ["to 9,9", "+Left", "-Left"]);
}

#[test]
fn a_batch_waits_for_its_turn_and_can_be_stopped_meanwhile() {
    let (fake, desktop, asked) = (screen(), Desktop::default(), Cell::new(0));
    let _other_batch = desktop.turn.lock().unwrap();
    let impatient = |_| {
        if asked.replace(asked.get() + 1) < 2 {
            Ok(())
        } else {
            Err("stopped".into())
        }
    };
    let batch = Batch {
        actions: vec![keys("a")],
        ..Batch::default()
    };
    let refusal = fake.session(&desktop).run(&batch, &impatient).unwrap_err();
    assert!(matches!(refusal.error, Error::Halted(_)));
    assert_eq!(fake.events(), [""; 0]);
}
