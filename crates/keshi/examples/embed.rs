//! Perl as a program's scripting language: `cargo run --example embed`.

use keshi::{Error, Interpreter};
use serde::{Deserialize, Serialize};

#[derive(Serialize)]
struct Order {
    item: &'static str,
    count: u32,
}

#[derive(Debug, Deserialize)]
struct Bill {
    lines: Vec<String>,
    total: f64,
}

const RULES: &str = r#"
    use v5.36;
    use List::Util 'sum0';

    sub bill (@orders) {
        my @costs = map { $_->{count} * Shop::price($_->{item}) } @orders;
        return { lines => [map {"$_->{count} x \u$_->{item}"} @orders], total => sum0 @costs };
    }
"#;

fn main() -> Result<(), Error> {
    let mut perl = Interpreter::new();
    perl.define("Shop::price", |(item,): (String,)| match &*item {
        "tea" => Ok(2.5),
        "scone" => Ok(3.0),
        _ => Err(format!("we have no {item}")),
    });
    perl.eval::<()>(RULES)?;

    let bill: Bill = perl.call("bill", [Order { item: "tea", count: 2 }, Order { item: "scone", count: 1 }])?;
    println!("{}: {:.2}", bill.lines.join(", "), bill.total);

    if let Err(Error::Died { message, line, .. }) = perl.call::<Bill>("bill", [Order { item: "soup", count: 1 }]) {
        print!("line {line} of the rules failed: {message}");
    }
    Ok(())
}
