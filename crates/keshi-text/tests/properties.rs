//! Seeded properties. Where Perl's rules are Unicode's or Rust's, the standard library is the judge.

use fastrand::Rng;
use keshi_text::numeral::{self, Numeral};
use keshi_text::{CodePoint, case, escape, malformed, to_char, utf8, walk};

fn repeat(mut check: impl FnMut(&mut Rng)) {
    let mut rng = Rng::with_seed(544);
    (0..3000).for_each(|_| check(&mut rng));
}

/// Every width is as likely as any other, and so is each side of a power of two.
fn number(rng: &mut Rng) -> u64 {
    let bit = rng.u32(..64);
    [rng.u64(..) >> bit, 1 << bit, (1 << bit) - 1][rng.usize(..3)]
}

fn encoded(codes: &[CodePoint]) -> Vec<u8> {
    let mut bytes = Vec::new();
    codes.iter().for_each(|&code| utf8::encode(code, &mut bytes));
    bytes
}

fn codes(rng: &mut Rng) -> Vec<CodePoint> {
    (0..rng.usize(1..6)).map(|_| number(rng)).collect()
}

/// Text with one byte changed and perhaps its end cut off. It is never empty.
fn damaged(rng: &mut Rng) -> Vec<u8> {
    let mut bytes = encoded(&codes(rng));
    let at = rng.usize(..bytes.len().min(4));
    bytes[at] = [0x80, 0xc0, rng.u8(..)][rng.usize(..3)];
    bytes.truncate(rng.usize(1..30));
    bytes
}

#[test]
fn a_character_of_any_size_survives_encoding() {
    repeat(|rng| {
        let code = number(rng);
        let bytes = encoded(&[code]);
        assert_eq!(utf8::with_encoded(code, <[u8]>::to_vec), bytes);
        assert_eq!((utf8::encoded_length(code), utf8::sequence_length(bytes[0])), (bytes.len(), bytes.len()));
        assert_eq!(utf8::decode(&bytes), Some((code, bytes.len())));
    });
}

#[test]
fn unicode_is_encoded_as_in_standard_utf8() {
    repeat(|rng| {
        if let Some(character) = to_char(number(rng) % 0x11_0000) {
            assert_eq!(encoded(&[character.into()]), character.to_string().as_bytes());
        }
    });
}

#[test]
fn characters_past_unicode_have_perls_bytes() {
    assert_eq!(encoded(&[0x7fff_ffff]), b"\xfd\xbf\xbf\xbf\xbf\xbf");
    assert_eq!(encoded(&[0x8000_0000]), b"\xfe\x82\x80\x80\x80\x80\x80");
    assert_eq!(encoded(&[1 << 36]), b"\xff\x80\x80\x80\x80\x80\x81\x80\x80\x80\x80\x80\x80");
}

#[test]
fn bytes_sort_as_their_characters_do() {
    repeat(|rng| {
        let (left, right) = (codes(rng), codes(rng));
        assert_eq!(encoded(&left).cmp(&encoded(&right)), left.cmp(&right));
    });
}

#[test]
fn the_readers_agree_on_well_formed_text() {
    repeat(|rng| {
        let codes = codes(rng);
        let bytes = encoded(&codes);
        assert_eq!(Vec::from_iter(utf8::characters(&bytes)), codes);
        assert_eq!(Vec::from_iter(walk::characters(&bytes, true)), codes);
        let is_narrow = codes.iter().all(|code| code >> 32 == 0);
        assert_eq!(utf8::is_valid(&bytes), is_narrow);
        if is_narrow {
            assert_eq!(Vec::from_iter(utf8::Chars::new(&bytes, true).map(CodePoint::from)), codes);
        }
    });
}

#[test]
fn counts_offsets_and_boundaries_agree() {
    repeat(|rng| {
        let codes = codes(rng);
        let (bytes, index) = (encoded(&codes), rng.usize(..codes.len()));
        let (start, end) = (encoded(&codes[..index]).len(), encoded(&codes[..=index]).len());
        assert_eq!(utf8::count(&bytes), codes.len());
        assert_eq!((utf8::offset(&bytes, index), utf8::offset(&bytes, index + 1)), (start, end));
        assert_eq!(walk::next_boundary(&bytes, start, true), end);
        assert_eq!(walk::previous_boundary(&bytes, end, true), start);
    });
}

#[test]
fn what_is_decoded_is_the_shortest_form_and_the_rest_has_a_fault() {
    repeat(|rng| {
        let bytes = damaged(rng);
        match utf8::decode(&bytes) {
            Some((code, length)) => assert_eq!(encoded(&[code]), bytes[..length]),
            None => assert!(!malformed::describe(&bytes).1.is_empty(), "{bytes:x?}"),
        }
    });
}

#[test]
fn the_readers_differ_on_malformed_text() {
    // An overlong NUL, and then two thirds of a euro sign.
    let bytes = b"\xc0\x80\xe2\x82";
    assert_eq!(utf8::decode(bytes), None);
    assert_eq!(Vec::from_iter(utf8::characters(bytes)), [0xc0, 0x80, 0xe2, 0x82]);
    assert_eq!(Vec::from_iter(utf8::Chars::new(bytes, true)), [0, 0xe2, 0x82]);
    assert_eq!(Vec::from_iter(walk::characters(bytes, true)), [0, 0x82]);
}

#[test]
fn every_reader_gets_through_malformed_text() {
    repeat(|rng| {
        let bytes = damaged(rng);
        let counts = [
            utf8::characters(&bytes).count(),
            walk::characters(&bytes, true).count(),
            utf8::Chars::new(&bytes, true).count(),
        ];
        assert!(counts.iter().all(|count| (utf8::count(&bytes).max(1)..=bytes.len()).contains(count)), "{bytes:x?}");
    });
}

#[test]
fn downgrading_undoes_upgrading() {
    repeat(|rng| {
        let latin1: Vec<u8> = (0..rng.usize(..8)).map(|_| rng.u8(..)).collect();
        let mut bytes = latin1.clone();
        utf8::upgrade_in_place(&mut bytes);
        assert_eq!(bytes, encoded(&Vec::from_iter(walk::characters(&latin1, false))));
        assert_eq!(utf8::downgrade(&bytes), Some(latin1));
        utf8::encode(rng.u64(0x100..1 << 32), &mut bytes);
        assert_eq!(utf8::downgrade(&bytes), None);
    });
}

#[test]
fn case_mappings_are_the_full_ones() {
    assert_eq!(*case::uppercase(0xDF), [0x53, 0x53]);
    assert_eq!(*case::titlecase(0xDF), [0x53, 0x73]);
    assert_eq!(*case::titlecase(0x1C6), [0x1C5]);
    assert_eq!(*case::lowercase(0x130), [0x69, 0x307]);
    assert_eq!(*case::foldcase(0x1E9E), [0x73, 0x73]);
}

#[test]
fn a_fold_is_final_and_shared_by_every_other_case() {
    repeat(|rng| {
        let code = rng.u64(..0x2200);
        let folded = case::foldcase(code);
        assert!(folded.iter().all(|&part| *case::foldcase(part) == [part]), "{code:x}");
        assert!(!case::any_other_case(code, |other| *case::foldcase(other) != *folded), "{code:x}");
    });
}

#[test]
fn what_unicode_lacks_has_no_case() {
    repeat(|rng| {
        let code = if rng.bool() { rng.u64(0xD800..0xE000) } else { number(rng).max(0x11_0000) };
        for map in [case::uppercase, case::lowercase, case::titlecase, case::foldcase] {
            assert_eq!(*map(code), [code]);
        }
    });
}

#[test]
fn integers_are_read_exactly() {
    repeat(|rng| {
        let number = number(rng);
        assert_eq!(numeral::parse(format!("{number}").as_bytes()), (number.into(), true));
        let negative = i64::try_from(-i128::from(number)).map_or(Numeral::Float(-(number as f64)), Numeral::Int);
        assert_eq!(numeral::parse(format!("\t-{number} \n").as_bytes()), (negative, true));
    });
}

#[test]
fn decimals_are_rounded_correctly_whatever_follows() {
    repeat(|rng| {
        let text = format!("{}.{}", number(rng) >> 30, number(rng) >> 30);
        let expected = Numeral::Float(text.parse().unwrap());
        assert_eq!(numeral::parse(text.as_bytes()), (expected, true));
        assert_eq!(numeral::parse(format!("{text}e apples").as_bytes()), (expected, false));
    });
}

#[test]
fn a_float_becomes_an_integer_only_if_nothing_is_lost() {
    repeat(|rng| {
        let float = number(rng) as f64 * [1.0, -1.0, 0.5, 2.0][rng.usize(..4)];
        let expected = match (i64::try_from(float as i128), u64::try_from(float as i128)) {
            (Ok(whole), _) if float.fract() == 0.0 => Numeral::Int(whole),
            (Err(_), Ok(whole)) => Numeral::Unsigned(whole),
            _ => Numeral::Float(float),
        };
        assert_eq!(Numeral::from_float(float), expected);
    });
}

#[test]
fn a_string_has_no_other_bases_and_no_underscores() {
    assert_eq!(numeral::parse(b"0x10"), (Numeral::Int(0), false));
    assert_eq!(numeral::parse(b"010"), (Numeral::Int(10), true));
    assert_eq!(numeral::parse(b"1_000"), (Numeral::Int(1), false));
}

#[test]
fn the_digits_of_an_escape_may_have_single_underscores() {
    repeat(|rng| {
        let code = number(rng);
        let (mut text, radix) = if rng.bool() { (format!("{code:x}"), 16) } else { (format!("{code:o}"), 8) };
        text.insert(rng.usize(..text.len()), '_');
        let expected = (Some(code).filter(|code| code >> 63 == 0), text.len());
        assert_eq!(escape::digits(format!("{text}__1").as_bytes(), radix), expected);
    });
}

#[test]
fn an_escape_without_braces_stops_early() {
    assert_eq!(escape::short_digits(b"abc", 16, 2), (0xab, 2));
    assert_eq!(escape::short_digits(b"1_2", 16, 2), (1, 1));
    assert_eq!(escape::short_digits(b"18", 8, 3), (1, 1));
}

#[test]
fn a_control_escape_warns_if_it_is_printable() {
    assert_eq!(escape::control(b'a'), Ok((1, None)));
    assert_eq!(escape::control(b'!'), Ok((0x61, Some(r#""\c!" is more clearly written simply as "a""#.into()))));
    assert!(escape::control(b'{').is_err() && escape::control(0xe9).is_err());
}
