use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::Rect;
use crate::fake::window;

fn parse(names: &[&str]) -> Result<Chord, Error> {
    Chord::parse(
        &names
            .iter()
            .map(|&name| name.to_owned())
            .collect::<Vec<_>>(),
    )
}

#[test]
fn keys_are_read_in_the_spellings_that_models_use() {
    for (names, chord) in [
        (&["CTRL", "A"][..], "ctrl+a"),
        (&["a", "Control_L"], "ctrl+a"),
        (&["Ctrl + Shift + Page_Down"], "ctrl+shift+pagedown"),
        (&["ctrl++"], "ctrl+plus"),
        (&["+"], "plus"),
        (&[" "], "space"),
        (&["Super", "ArrowLeft"], "cmd+left"),
        (&["F"], "f"),
        (&["F12"], "f12"),
        (&["Ö"], "ö"),
    ] {
        assert_eq!(parse(names).unwrap().to_string(), chord);
    }
}

#[test]
fn other_names_are_refused_whole() {
    for name in ["", "hyper", "f0", "f21", "ctrl+", "ctrl+hello", "\n"] {
        assert!(
            matches!(parse(&[name]), Err(Error::UnknownKey(key)) if key == name),
            "{name:?}"
        );
    }
    assert!(matches!(parse(&[]), Err(Error::Limit { .. })));
    assert!(matches!(
        parse(&["a+b+c+d+e+f+g"]),
        Err(Error::Limit { .. })
    ));
}

#[test]
fn tab_chords_are_refused_in_browsers_only() {
    let allowed = |chord, program| {
        let window = window(1, program, Rect::default());
        parse(&[chord])
            .unwrap()
            .require_harmless_in(Some(&window))
            .is_ok()
    };
    for chord in [
        "ctrl+w",
        "cmd+shift+t",
        "ctrl+3",
        "ctrl+tab",
        "alt+f4",
        "cmd+[",
    ] {
        for browser in [
            "Google-chrome",
            "Microsoft Edge",
            "firefox-esr",
            "Brave Browser",
        ] {
            assert!(!allowed(chord, browser), "{chord} in {browser}");
        }
        assert!(allowed(chord, "Archive Manager"));
    }
    for chord in ["w", "ctrl+a", "ctrl+0", "shift+tab", "ctrl+left", "f4"] {
        assert!(allowed(chord, "Chromium"), "{chord}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_chord_reads_back_as_it_is_written(text in r"((ctrl|ALT|f[0-9]{1,2}|\PC|page_up)\+){0,3}\PC?") {
        if let Ok(chord) = parse(&[&text]) {
            prop_assert_eq!(parse(&[&chord.to_string()]).unwrap(), chord);
        }
    }
}
