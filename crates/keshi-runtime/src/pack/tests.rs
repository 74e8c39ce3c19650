use super::*;
use crate::Number;
use crate::operands::fixture::Words;

impl Receiver for Words<'_> {
    fn push(&mut self, item: Item) {
        self.1.push(match item {
            Item::Number(Number::Unsigned(value)) => value.to_string(),
            Item::Number(number) => number.to_float().to_string(),
            Item::Text(bytes, _) => String::from_utf8_lossy(bytes).into(),
            Item::Made(text) => text.to_string(),
            Item::Undefined => "undef".into(),
        });
    }

    fn pop_integer(&mut self) -> Result<i64, String> {
        Ok(self.1.pop().unwrap().parse().unwrap())
    }
}

fn unpacked(template: &str, data: &[u8], utf8: bool) -> Result<Vec<String>, String> {
    let mut words = Words(&[], Vec::new());
    unpack(template.as_bytes(), data, utf8, false, &mut words).map(|()| words.1)
}

#[track_caller]
fn both_ways(template: &str, values: &[&str], bytes: &[u8]) {
    let packed = pack(template.as_bytes(), &mut Words(values, Vec::new()), Vec::new()).unwrap();
    assert_eq!(packed.bytes, bytes);
    assert_eq!(unpacked(template, bytes, packed.utf8).unwrap(), values);
}

#[test]
fn numbers() {
    both_ways(
        "n V c (s l)> f>",
        &["1", "2", "-3", "-2", "4", "1.5"],
        b"\0\x01\x02\0\0\0\xfd\xff\xfe\0\0\0\x04\x3f\xc0\0\0",
    );
    both_ways("w w", &["300", "36893488147419103233"], b"\x82\x2c\x84\x80\x80\x80\x80\x80\x80\x80\x80\x01");
    both_ways("D<", &["-1.5"], b"\0\0\0\0\0\0\0\xc0\xff\xbf\0\0\0\0\0\0");
}

#[test]
fn strings() {
    both_ways("A3 Z* H3 b4 n/a* u", &["a", "bc", "f01", "1010", "xyz", "abc"], b"a  bc\0\xf0\x10\x05\0\x03xyz#86)C\n");
    both_ways("U*", &["233", "8364"], "é€".as_bytes());
    both_ways("a2 C", &["é€", "255"], "é€ÿ".as_bytes());
}

#[test]
fn positions_and_checksums() {
    both_ways("a x!4 (@1 a)2 x[n]", &["a", "b", "c"], b"a\0\0\0\0b\0c\0\0");
    assert_eq!(unpacked("%8C* X2 . %3b*", b"\xffab", false).unwrap(), ["194", "1", "6"]);
}

#[test]
fn refusals() {
    assert_eq!(unpacked("x2", b"a", false).unwrap_err(), "'x' outside of string in unpack");
    assert_eq!(
        unpacked("(s>)<", b"", false).unwrap_err(),
        "Can't use '>' in a group with different byte-order in unpack"
    );
    // The data gives the count, and then the place to go on from.
    for (template, data) in [("N/(a0)", &b"\xff\xff\xff\xff"[..]), ("N/(@0 C/x X3)", b"\xff\xff\xff\xff\x03\x01ab")] {
        let refusal = unpacked(template, data, false).unwrap_err();
        assert_eq!(refusal, "Out of memory for a group that does not advance in unpack");
    }
    assert_eq!(
        unpacked(&("(".repeat(5000) + &")".repeat(5000)), b"", false).unwrap_err(),
        "Too deeply nested ()-groups in unpack"
    );
}
