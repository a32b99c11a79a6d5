//! Draws the mascot, a small waving hand, from a seed. Every place that shows it shows these pixels.

use std::collections::BTreeMap;

use tabhand_protocol::wire::mascot::{Mascot, Mood};

const WIDTH: usize = 24;
const HEIGHT: usize = 24;

const EMPTY: char = '.';
const SKIN: char = 's';
const OUTLINE: char = 'o';
const INK: char = 'i';
const CHEEK: char = 'p';
const CUFF: char = 'c';
const TRIM: char = 't';

/// The top left corner of the face, on the palm.
const FACE_AT: (usize, usize) = (8, 11);
const PALM_TOP: usize = 10;

const NAME_STARTS: [&str; 12] = [
    "Mi", "Pa", "Bo", "Ki", "Lu", "To", "Nu", "Fi", "Do", "Wi", "Pi", "Zu",
];
const NAME_ENDS: [&str; 10] = [
    "tt", "bble", "mo", "ko", "ffy", "nky", "po", "lo", "zzy", "ppet",
];

/// Each is laid over the two rows of the wrist.
const CUFFS: [[&str; 2]; 4] = [
    ["ccccccccccc", "ccccccccccc"],
    ["ctctctctctc", "tctctctctct"],
    ["ttttttttttt", "ccccccccccc"],
    ["cccctttcccc", "cccctttcccc"],
];

/// SplitMix64. A kept seed must draw the same mascot in every release, so this never changes, and
/// new traits are rolled after the old ones.
struct Dice(u64);

impl Dice {
    fn roll(&mut self, sides: usize) -> usize {
        self.0 = self.0.wrapping_add(0x9e37_79b9_7f4a_7c15);
        let mut mixed = self.0;
        mixed = (mixed ^ (mixed >> 30)).wrapping_mul(0xbf58_476d_1ce4_e5b9);
        mixed = (mixed ^ (mixed >> 27)).wrapping_mul(0x94d0_49bb_1331_11eb);
        ((mixed ^ (mixed >> 31)) % sides as u64) as usize
    }

    fn pick<T: Copy>(&mut self, choices: &[T]) -> T {
        choices[self.roll(choices.len())]
    }
}

#[derive(Clone)]
struct Canvas([[char; WIDTH]; HEIGHT]);

impl Canvas {
    /// Lays `rows` over the canvas. Their empty pixels are transparent.
    fn stamp(&mut self, (left, top): (usize, usize), rows: &[&str]) {
        for (line, row) in self.0[top..].iter_mut().zip(rows) {
            for (pixel, paint) in line[left..].iter_mut().zip(row.chars()) {
                if paint != EMPTY {
                    *pixel = paint;
                }
            }
        }
    }

    fn outline(&mut self) {
        let shape = self.0;
        let filled = |x: usize, y: usize| {
            let pixel = shape.get(y).and_then(|row| row.get(x));
            pixel.is_some_and(|pixel| *pixel != EMPTY)
        };
        for (y, row) in self.0.iter_mut().enumerate() {
            for (x, pixel) in row.iter_mut().enumerate() {
                let beside = filled(x.wrapping_sub(1), y) || filled(x + 1, y);
                if *pixel == EMPTY && (beside || filled(x, y.wrapping_sub(1)) || filled(x, y + 1)) {
                    *pixel = OUTLINE;
                }
            }
        }
    }

    fn rows(&self) -> Vec<String> {
        self.0.iter().map(String::from_iter).collect()
    }
}

fn face(mood: Mood) -> [&'static str; 7] {
    #[rustfmt::skip]
    let rows = match mood {
        Mood::Idle =>     ["...........", "..i.....i..", "..i.....i..", "pp.......pp", "...i...i...", "....iii....", "..........."],
        Mood::Working =>  ["...........", ".iii...iii.", "..ii....ii.", "pp.......pp", "....iiii...", "......pp...", "..........."],
        Mood::Waiting =>  ["...........", ".ii.....ii.", ".ii.....ii.", "pp..iii..pp", "....i.i....", "....iii....", "..........."],
        Mood::Resting =>  ["...........", "...........", ".iii...iii.", "pp.......pp", "...........", ".....i.....", "..........."],
        Mood::Troubled => [".i.......i.", "..i.....i..", ".i.......i.", "...........", "....iii....", "...i...i...", "..........."],
    };
    rows
}

fn body(dice: &mut Dice) -> Canvas {
    let mut canvas = Canvas([[EMPTY; WIDTH]; HEIGHT]);
    canvas.stamp((6, PALM_TOP), &["sssssssssssssss"; 8]);
    canvas.stamp((7, 18), &["sssssssssssss", ".sssssssssss"]);
    let (ringed, reach) = (dice.roll(8), dice.roll(2));
    for (finger, least) in [6, 7, 6, 4].into_iter().enumerate() {
        let left = 6 + 4 * finger;
        let length = least + reach + dice.roll(2);
        canvas.stamp((left, PALM_TOP - length), &vec!["sss"; length]);
        if finger == ringed {
            canvas.stamp((left, PALM_TOP - 2), &["ctc"]);
        }
    }
    let thumbs: [&[&str]; 2] = [
        &["ss", "sss", "ssss", ".ssss", "..sss", "...ss", "....s"],
        &["", "", "sss", "sssss", ".ssss", "...ss", "....s"],
    ];
    canvas.stamp((1, PALM_TOP), dice.pick(&thumbs));
    let [upper, lower] = dice.pick(&CUFFS);
    canvas.stamp((8, 20), &[upper, lower, "ccccccccccc"]);
    canvas.outline();
    canvas
}

pub fn draw(seed: u64) -> Mascot {
    let mut dice = Dice(seed);
    let name = [dice.pick(&NAME_STARTS), dice.pick(&NAME_ENDS)].concat();
    let hue = dice.roll(360);
    let cuff = (hue + 110 + dice.roll(140)) % 360;
    let body = body(&mut dice);
    let frames = Mood::ALL.map(|mood| {
        let mut canvas = body.clone();
        canvas.stamp(FACE_AT, &face(mood));
        (mood, canvas.rows())
    });
    let palette = BTreeMap::from([
        (SKIN, format!("hsl({hue} 78% 80%)")),
        (OUTLINE, format!("hsl({hue} 42% 38%)")),
        (INK, format!("hsl({hue} 45% 18%)")),
        (CHEEK, "hsl(350 90% 72%)".to_owned()),
        (CUFF, format!("hsl({cuff} 62% 52%)")),
        (TRIM, format!("hsl({cuff} 90% 90%)")),
    ]);
    Mascot {
        name,
        palette,
        frames: frames.into(),
    }
}

/// The idle picture in block characters, two pixels to each.
pub fn as_text(mascot: &Mascot) -> String {
    let lit = |pixel: char| ![EMPTY, OUTLINE, INK, TRIM].contains(&pixel);
    let rows = mascot
        .frames
        .get(&Mood::Idle)
        .map_or(&[][..], Vec::as_slice);
    let lines = rows.chunks_exact(2).map(|pair| {
        let pixels = pair[0].chars().zip(pair[1].chars());
        let line = pixels.map(|(upper, lower)| match (lit(upper), lit(lower)) {
            (true, true) => '█',
            (true, false) => '▀',
            (false, true) => '▄',
            (false, false) => ' ',
        });
        line.collect::<String>().trim_end().to_owned()
    });
    let lines: Vec<_> = lines.filter(|line| !line.is_empty()).collect();
    lines.join("\n")
}
