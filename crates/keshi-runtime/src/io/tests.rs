use super::*;
use std::cell::RefCell;
use std::io;
use std::rc::Rc;

impl Memory for RefCell<Vec<u8>> {
    fn contents(&self) -> io::Result<crate::Str> {
        Ok(crate::Str::from_bytes(&self.borrow()))
    }

    fn write_at(&self, offset: Option<usize>, bytes: &[u8]) -> io::Result<usize> {
        let mut data = self.borrow_mut();
        let start = offset.unwrap_or(data.len());
        let length = data.len().max(start + bytes.len());
        data.resize(length, 0);
        data[start..start + bytes.len()].copy_from_slice(bytes);
        Ok(start + bytes.len())
    }
}

fn open(bytes: &[u8], layers: &str) -> (Stream, Rc<RefCell<Vec<u8>>>) {
    let scalar = Rc::new(RefCell::new(bytes.to_vec()));
    let mut stream = Stream::in_memory(scalar.clone(), Access::BOTH);
    stream.open_layers(&parse_layers(layers.as_bytes()).unwrap());
    (stream, scalar)
}

fn record(stream: &mut Stream, separator: Separator) -> String {
    let mut record = Vec::new();
    stream.read_record(separator, &mut record).unwrap();
    String::from_utf8(record).unwrap()
}

const LINE: Separator = Separator::Text(b"\n");

#[test]
fn reads_every_kind_of_record() {
    let (mut stream, _) = open("\n\na\nb\n\n\n\nc--d-é€xyz".as_bytes(), ":utf8");
    assert_eq!(record(&mut stream, Separator::Paragraph), "a\nb\n\n");
    assert_eq!(record(&mut stream, Separator::Text(b"--")), "c--");
    assert_eq!(record(&mut stream, Separator::Length(4)), "d-é€");
    assert_eq!(record(&mut stream, Separator::Slurp), "xyz");
    assert_eq!(stream.peek().unwrap(), None);
}

#[test]
fn tell_and_binmode_see_through_crlf() {
    let (mut stream, _) = open(b"a\r\nb\nc\r\n", ":crlf");
    assert_eq!(record(&mut stream, LINE), "a\n");
    assert_eq!(stream.tell().unwrap(), 3);
    stream.push_layers(&[LayerName::Raw]);
    assert_eq!(record(&mut stream, Separator::Slurp), "b\nc\r\n");
}

#[test]
fn utf16_round_trips_with_a_byte_order_mark() {
    let (mut stream, scalar) = open(b"", ":encoding(UTF-16)");
    stream.write("é\n".as_bytes()).unwrap();
    stream.close().unwrap();
    assert_eq!(*scalar.borrow(), b"\xfe\xff\0\xe9\0\n");
    assert_eq!(record(&mut open(b"\xff\xfe\xe9\0\n\0", ":encoding(UTF-16)").0, LINE), "é\n");
}

#[test]
fn malformed_input_is_escaped_with_a_warning() {
    let (mut stream, _) = open(b"a\xffb\n", ":encoding(UTF-8)");
    assert_eq!(record(&mut stream, LINE), "a\\xFFb\n");
    assert_eq!(stream.warnings, ["UTF-8 \"\\xFF\" does not map to Unicode"]);
}

#[test]
fn lines_cross_buffer_boundaries_in_a_pipe() {
    let (reader, writer) = Descriptor::pipe().unwrap();
    let line = "x".repeat(9000) + "\n";
    let mut writer = Stream::on_descriptor(Rc::new(writer), Access::WRITE);
    writer.write(line.repeat(2).as_bytes()).unwrap();
    drop(writer);
    let mut reader = Stream::on_descriptor(Rc::new(reader), Access::READ);
    assert_eq!(record(&mut reader, LINE), line);
    assert_eq!(record(&mut reader, Separator::Slurp), line);
}
