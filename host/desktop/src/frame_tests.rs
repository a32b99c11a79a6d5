use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;
use crate::fake::{Fake, MARK, allow, window};
use crate::{Action, Batch, Desktop, Refusal, Screenshot, Source, Target};

/// As macOS reports a display at 200%, with one at 125% to its left and higher up.
const IN_POINTS: [(Rect, f64); 2] = [
    (Rect::new(0, 0, 180, 112), 2.0),
    (Rect::new(-192, -40, 192, 108), 1.25),
];
/// The same pair as Windows reports it, in physical pixels.
const IN_PIXELS: [(Rect, f64); 2] = [
    (Rect::new(0, 0, 360, 224), 1.0),
    (Rect::new(-240, -50, 240, 135), 1.0),
];

/// The middle of the mark, found in the picture as a model would find it.
fn find_mark(shot: &Screenshot) -> Point {
    let image = image::load_from_memory(&shot.png).unwrap().into_rgb8();
    assert_eq!(image.dimensions(), (shot.frame.width, shot.frame.height));
    let marked = image
        .enumerate_pixels()
        .filter(|(_, _, pixel)| **pixel == MARK);
    let pixels = marked.map(|(x, y, _)| Rect::new(x as i32, y as i32, 1, 1));
    pixels
        .reduce(Rect::union)
        .expect("the mark is in the picture")
        .center()
}

fn point_at(session: &Session, shot: &Screenshot, point: Point) -> Result<Point, Refusal> {
    let batch = Batch {
        actions: vec![Action::Move(point)],
        frame: Some(shot.frame.id),
        ..Batch::default()
    };
    Ok(session.run(&batch, &allow)?.pointer.unwrap())
}

#[track_caller]
fn assert_hits(session: &Session, shot: &Screenshot, mark: Rect) {
    let (hit, middle) = (
        point_at(session, shot, find_mark(shot)).unwrap(),
        mark.center(),
    );
    assert!(
        hit.x.abs_diff(middle.x) <= 2 && hit.y.abs_diff(middle.y) <= 2,
        "{hit} is not {middle}"
    );
}

#[test]
fn what_is_seen_is_hit_on_monitors_of_mixed_density() {
    for monitors in [IN_POINTS, IN_PIXELS] {
        for mark in [Rect::new(150, 80, 12, 12), Rect::new(-170, -30, 12, 12)] {
            for max_width in [320, 2560] {
                let (fake, desktop) = (Fake::new(&monitors), Desktop::default());
                fake.0.borrow_mut().mark = mark;
                let session = fake.session(&desktop);
                let whole = session.screenshot(Target::AllMonitors, max_width).unwrap();
                assert!(whole.frame.width <= max_width);
                assert_hits(&session, &whole, mark);

                let seen = find_mark(&whole);
                let crop = Rect::new(seen.x - 13, seen.y - 9, 30, 23);
                let close = session
                    .screenshot(Target::Crop(Some(whole.frame.id), crop), max_width)
                    .unwrap();
                assert_hits(&session, &close, mark);
            }
        }
    }
}

#[test]
fn a_window_is_shown_in_all_its_pixels_and_hit_in_points() {
    let (fake, desktop) = (Fake::new(&IN_POINTS), Desktop::default());
    let mark = Rect::new(100, 60, 10, 10);
    fake.0.borrow_mut().mark = mark;
    fake.0.borrow_mut().windows = vec![window(7, "editor", Rect::new(30, 20, 120, 80))];
    let session = fake.session(&desktop);
    let shot = session.screenshot(Target::Window(7), 1280).unwrap();
    assert_eq!(
        (shot.frame.width, shot.frame.height, shot.source),
        (240, 160, Source::Window)
    );
    assert_eq!(
        shot.frame.to_image(mark.center()),
        Some(Point { x: 151, y: 91 })
    );
    assert_hits(&session, &shot, mark);
}

#[test]
fn a_window_that_comes_out_black_is_cropped_from_both_its_monitors() {
    let (fake, desktop) = (Fake::new(&IN_POINTS), Desktop::default());
    let mark = Rect::new(-6, 20, 12, 12);
    fake.0.borrow_mut().mark = mark;
    fake.0.borrow_mut().black_windows = true;
    fake.0.borrow_mut().windows = vec![window(7, "game", Rect::new(-50, 5, 120, 50))];
    let session = fake.session(&desktop);
    let shot = session.screenshot(Target::Window(7), 1280).unwrap();
    assert_eq!(
        (shot.source, shot.black),
        (Source::ScreenBehindWindow, false)
    );
    assert_hits(&session, &shot, mark);
}

#[test]
fn with_no_active_window_the_main_monitor_is_shown() {
    let (fake, desktop) = (Fake::new(&[IN_POINTS[1], IN_POINTS[0]]), Desktop::default());
    let shot = fake
        .session(&desktop)
        .screenshot(Target::Active, 1280)
        .unwrap();
    assert_eq!(
        (shot.frame.area, shot.source),
        (IN_POINTS[0].0, Source::Screen)
    );
}

#[test]
fn a_gap_between_monitors_and_a_new_arrangement_are_refused() {
    let (fake, desktop) = (Fake::new(&IN_PIXELS), Desktop::default());
    let session = fake.session(&desktop);
    let shot = session.screenshot(Target::AllMonitors, 600).unwrap();
    let refusal = |x, y| point_at(&session, &shot, Point { x, y }).unwrap_err().error;
    assert!(matches!(refusal(10, 270), Error::OffScreen));
    assert!(matches!(
        refusal(600, 100),
        Error::OutOfFrame {
            width: 600,
            height: 274,
            ..
        }
    ));
    fake.0.borrow_mut().monitors.pop();
    assert!(matches!(refusal(400, 100), Error::FrameChanged { .. }));
    assert_eq!(fake.events(), [""; 0]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_pixel_maps_into_the_area_and_back_to_itself(
        (x, y) in (-8000..8000, -8000..8000),
        (width, height) in (1..2560u32, 1..2560u32),
        shrink in 1.0..6.0f64,
        pixel in (0..2560u32, 0..2560u32),
    ) {
        let units = |pixels| (f64::from(pixels) * shrink) as u32;
        let area = Rect::new(x, y, units(width), units(height));
        let subject = Subject::Window(Window::default());
        let frame = Frame { id: 1, width, height, area, subject };
        let pixel = Point { x: (pixel.0 % width) as i32, y: (pixel.1 % height) as i32 };
        let point = frame.to_desktop(pixel).unwrap();
        prop_assert_eq!(frame.to_image(point), Some(pixel));
        prop_assert!(frame.crop(Rect::new(pixel.x, pixel.y, 1, 1)).unwrap().contains(point));
    }

    #[test]
    fn no_crop_leaves_its_frame(x: i32, y: i32, width: u32, height: u32, shift in 0..32u32) {
        let area = Rect::new(-100, 50, 3840, 2160);
        let frame = Frame { id: 1, width: 1280, height: 720, area, subject: Subject::Window(Window::default()) };
        if let Ok(crop) = frame.crop(Rect::new(x >> shift, y >> shift, width >> shift, height >> shift)) {
            prop_assert_eq!(crop.intersection(area), Some(crop));
        }
    }
}
