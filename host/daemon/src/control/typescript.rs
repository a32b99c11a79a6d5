//! Writes `extension/wire.d.ts` from the Rust types, and fails when the file has drifted.

use std::any::TypeId;
use std::collections::{BTreeMap, HashSet};
use std::fmt::Write;

use tabhand_protocol::wire::browser::{
    CatchUp, CheckPage, CloseTab, Hello, ListTabs, Notice, OpenTab, Order, Welcome,
};
use tabhand_protocol::wire::page::SendOrder;
use ts_rs::{Config, TS, TypeVisitor};

pub struct Declarations {
    config: Config,
    types: BTreeMap<String, String>,
    visited: HashSet<TypeId>,
}

impl TypeVisitor for Declarations {
    fn visit<T: TS + 'static + ?Sized>(&mut self) {
        if !self.visited.insert(TypeId::of::<T>()) {
            return;
        }
        if T::output_path().is_some() {
            let docs = T::docs().unwrap_or_default();
            let declaration = format!("{docs}export {}", T::decl(&self.config));
            let name = T::ident(&self.config);
            if let Some(earlier) = self.types.insert(name.clone(), declaration.clone()) {
                assert_eq!(earlier, declaration, "two wire types are named {name}");
            }
        }
        T::visit_generics(self);
        T::visit_dependencies(self);
    }
}

impl Declarations {
    /// Declares both types, and gives the method's entry.
    pub fn method<P: TS + 'static, R: TS + 'static>(&mut self, name: &str) -> String {
        self.visit::<P>();
        self.visit::<R>();
        let (params, result) = (P::name(&self.config), R::name(&self.config));
        format!("  '{name}': {{ params: {params}; result: {result} }};\n")
    }

    fn order<O: Order<Answer: TS + 'static> + TS + 'static>(&mut self) -> String {
        self.method::<O, O::Answer>(O::METHOD)
    }
}

fn generate() -> String {
    let mut all = Declarations {
        config: Config::new().with_large_int("number"),
        types: BTreeMap::new(),
        visited: HashSet::new(),
    };
    all.visit::<Notice>();
    all.visit::<tabhand_protocol::wire::connector::WidgetPayload>();
    let methods = all.method::<Hello, Welcome>("hello") + &super::table().declare(&mut all);
    let orders = [
        all.order::<OpenTab>(),
        all.order::<CloseTab>(),
        all.order::<ListTabs>(),
        all.order::<SendOrder>(),
        all.order::<CheckPage>(),
        all.order::<CatchUp>(),
    ]
    .concat();
    let mut text = String::from(
        "// Generated from the host's types: UPDATE=1 cargo test --workspace wire_types\n",
    );
    for declaration in all.types.values() {
        write!(text, "\n{declaration}\n").unwrap();
    }
    write!(
        text,
        "\n/** Requests to the host. */\nexport interface Methods {{\n{methods}}}\n"
    )
    .unwrap();
    write!(
        text,
        "\n/** Requests from the host. */\nexport interface Orders {{\n{orders}}}\n"
    )
    .unwrap();
    text.lines()
        .flat_map(|line| [line.trim_end(), "\n"])
        .collect()
}

/// Holds a checked-in file to what the code generates. `UPDATE=1` rewrites it instead.
pub fn assert_generated(path: &str, text: &str) {
    let file = std::path::Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../..")
        .join(path);
    if std::env::var_os("UPDATE").is_some() {
        std::fs::write(&file, text).unwrap();
    }
    let stored = std::fs::read_to_string(&file).unwrap_or_default();
    assert!(
        stored == text,
        "{path} is out of date: run this test with UPDATE=1"
    );
}

#[test]
fn wire_types_match_the_extension() {
    assert_generated("extension/wire.d.ts", &generate());
}
