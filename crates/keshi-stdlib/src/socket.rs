//! Socket: constants, packed addresses and name look-up.

use keshi_os::resolver::{self, Entry, Failure, Hints, Wanted};
use keshi_os::socket::{AF_INET, AF_INET6, AF_UNIX};
use keshi_runtime::{Detail, Hash, Number, Str, Value};
use keshi_vm::native::{Bytes, List};
use keshi_vm::{Category, Context, Result, Vm, native};
use std::ffi::CString;
use std::net::{Ipv4Addr, Ipv6Addr};

const PATH_LENGTH: usize = 108;

pub fn install(vm: &mut Vm) -> Result<()> {
    crate::define_constants(vm, "Socket", keshi_os::constants::SOCKETS);
    let addresses: [(&str, &[u8]); 6] = [
        ("INADDR_ANY", &[0; 4]),
        ("INADDR_LOOPBACK", &Ipv4Addr::LOCALHOST.octets()),
        ("INADDR_NONE", &[255; 4]),
        ("INADDR_BROADCAST", &[255; 4]),
        ("IN6ADDR_ANY", &[0; 16]),
        ("IN6ADDR_LOOPBACK", &Ipv6Addr::LOCALHOST.octets()),
    ];
    for (name, bytes) in addresses {
        vm.define_constant(&format!("Socket::{name}"), bytes.into());
    }
    vm.define_subs(
        "Socket",
        &[
            AUTOLOAD,
            INET_ATON,
            INET_NTOA,
            INET_NTOP,
            INET_PTON,
            SOCKADDR_FAMILY,
            PACK_SOCKADDR_IN,
            PACK_SOCKADDR_IN6,
            PACK_SOCKADDR_UN,
            UNPACK_SOCKADDR_IN,
            UNPACK_SOCKADDR_IN6,
            UNPACK_SOCKADDR_UN,
            PACK_IP_MREQ,
            UNPACK_IP_MREQ,
            PACK_IP_MREQ_SOURCE,
            UNPACK_IP_MREQ_SOURCE,
            PACK_IPV6_MREQ,
            UNPACK_IPV6_MREQ,
            GETADDRINFO,
            GETNAMEINFO,
        ],
    );
    crate::declare_missing_exports(vm, "Socket");
    Ok(())
}

#[native(name = "AUTOLOAD")]
fn autoload(vm: &mut Vm) -> Result<()> {
    let name = vm.glob("Socket::AUTOLOAD").scalar().get().plain_str().text().replace("Socket::", "");
    let is_known = vm
        .find_glob(&format!("Socket::{name}"))
        .and_then(|glob| glob.code())
        .is_some_and(|code| code.description().is_declared);
    let problem = match is_known {
        true => format!("Your vendor has not defined Socket macro {name}, used"),
        false => format!("{name} is not a valid Socket macro"),
    };
    // This message has no full stop, and never names a line of input.
    let place = vm.place();
    let message = format!("{problem} at {} line {}\n", String::from_utf8_lossy(&place.site.file), place.line);
    Err(vm.error(message))
}

fn join(parts: &[&[u8]]) -> Value {
    let mut joined = Str::with_byte_capacity(parts.iter().map(|part| part.len()).sum());
    parts.iter().for_each(|part| joined.push_bytes(part));
    joined.into()
}

fn family(number: i32) -> [u8; 2] {
    (number as u16).to_ne_bytes()
}

fn big_endian(bytes: &[u8]) -> Value {
    bytes.iter().fold(0, |number, &byte| number << 8 | byte as i64).into()
}

fn sized<const LENGTH: usize>(vm: &mut Vm, value: &Value, name: &str) -> Result<[u8; LENGTH]> {
    let mut text = value.plain_str();
    if !value.is_defined() {
        return Err(vm.error(format!("Undefined address for Socket::{name}")));
    } else if !text.downgrade() {
        return Err(vm.error(format!("Wide character in Socket::{name}")));
    }
    text.bytes().try_into().map_err(|_| {
        vm.error(format!("Bad arg length for Socket::{name}, length is {}, should be {LENGTH}", text.len()))
    })
}

fn of_family<const LENGTH: usize>(vm: &mut Vm, value: &Value, expected: i32, name: &str) -> Result<[u8; LENGTH]> {
    let bytes = sized::<LENGTH>(vm, value, name)?;
    match i32::from(u16::from_ne_bytes([bytes[0], bytes[1]])) {
        found if found == expected => Ok(bytes),
        found => Err(vm.error(format!("Bad address family for Socket::{name}, got {found}, should be {expected}"))),
    }
}

fn interface_address(vm: &mut Vm, interface: Option<&Value>) -> Result<[u8; 4]> {
    interface.map_or(Ok([0; 4]), |address| sized(vm, address, "pack_ip_mreq"))
}

fn port_bytes(vm: &mut Vm, port: Option<i64>, name: &str) -> Result<[u8; 2]> {
    let port = port.unwrap_or(0);
    if port > 0xffff {
        let message = format!("Port number above 0xFFFF, will be truncated to {} for Socket::{name}", port as u16);
        vm.warn_by_default(Category::Misc, message)?;
    }
    Ok((port as u16).to_be_bytes())
}

fn is_version_6(vm: &mut Vm, family: i32, name: &str) -> Result<bool> {
    match family {
        AF_INET | AF_INET6 => Ok(family == AF_INET6),
        other => Err(vm.error(format!(
            "Bad address family for Socket::{name}, got {other}, should be either AF_INET or AF_INET6"
        ))),
    }
}

#[native]
fn inet_ntoa(vm: &mut Vm, ip_address: &Value) -> Result<String> {
    Ok(Ipv4Addr::from(sized::<4>(vm, ip_address, "inet_ntoa")?).to_string())
}

#[native]
fn inet_pton(vm: &mut Vm, family: i32, string: Str) -> Result<Option<Str>> {
    Ok(match is_version_6(vm, family, "inet_pton")? {
        true => string.text().parse::<Ipv6Addr>().ok().map(|address| Str::from_bytes(&address.octets())),
        false => string.text().parse::<Ipv4Addr>().ok().map(|address| Str::from_bytes(&address.octets())),
    })
}

#[native]
fn inet_ntop(vm: &mut Vm, family: i32, address: &Value) -> Result<Value> {
    let (is_long, mut bytes) = (is_version_6(vm, family, "inet_ntop")?, vm.to_str(address)?);
    if !bytes.downgrade() {
        return Err(vm.error("Wide character in Socket::inet_ntop"));
    }
    let (text, version, length) = match is_long {
        true => (<[u8; 16]>::try_from(bytes.bytes()).map(|octets| Ipv6Addr::from(octets).to_string()), 6, 16),
        false => (<[u8; 4]>::try_from(bytes.bytes()).map(|octets| Ipv4Addr::from(octets).to_string()), 4, 4),
    };
    text.map(Value::from).map_err(|_| {
        let found = bytes.len();
        vm.error(format!("Bad address length for Socket::inet_ntop on IPv{version}; got {found}, should be {length}"))
    })
}

#[native]
fn sockaddr_family(vm: &mut Vm, sockaddr: Bytes) -> Result<u32> {
    let (first, length) = (sockaddr.first_chunk(), sockaddr.len());
    first.map(|&bytes| u16::from_ne_bytes(bytes).into()).ok_or_else(|| {
        vm.error(format!("Bad arg length for Socket::sockaddr_family, length is {length}, should be at least 2"))
    })
}

#[native]
fn pack_sockaddr_in(vm: &mut Vm, port: Option<i64>, ip_address: &Value) -> Result<Value> {
    let (port, address) = (port_bytes(vm, port, "pack_sockaddr_in")?, sized::<4>(vm, ip_address, "pack_sockaddr_in")?);
    Ok(join(&[&family(AF_INET), &port, &address, &[0; 8]]))
}

#[native]
fn unpack_sockaddr_in(vm: &mut Vm, context: Context, sockaddr: &Value) -> Result<Value> {
    let bytes = of_family::<16>(vm, sockaddr, AF_INET, "unpack_sockaddr_in")?;
    let address = Value::from(&bytes[4..8]);
    if context == Context::List { vm.list([big_endian(&bytes[2..4]), address]) } else { Ok(address) }
}

#[native]
fn pack_sockaddr_in6(
    vm: &mut Vm,
    port: Option<i64>,
    ip6_address: &Value,
    scope_id: Option<u32>,
    flowinfo: Option<u32>,
) -> Result<Value> {
    let port = port_bytes(vm, port, "pack_sockaddr_in6")?;
    let address = sized::<16>(vm, ip6_address, "pack_sockaddr_in6")?;
    let (scope, flow) = (scope_id.unwrap_or(0).to_ne_bytes(), flowinfo.unwrap_or(0).to_be_bytes());
    Ok(join(&[&family(AF_INET6), &port, &flow, &address, &scope]))
}

#[native]
fn unpack_sockaddr_in6(vm: &mut Vm, context: Context, sockaddr: &Value) -> Result<Value> {
    let bytes = of_family::<28>(vm, sockaddr, AF_INET6, "unpack_sockaddr_in6")?;
    let address = Value::from(&bytes[8..24]);
    if context != Context::List {
        return Ok(address);
    }
    let scope = u32::from_ne_bytes([bytes[24], bytes[25], bytes[26], bytes[27]]);
    vm.list([big_endian(&bytes[2..4]), address, scope.into(), big_endian(&bytes[4..8])])
}

#[native]
fn pack_sockaddr_un(vm: &mut Vm, path: Option<Str>) -> Result<Value> {
    let mut path = path.ok_or_else(|| vm.error("Undefined path for Socket::pack_sockaddr_un"))?.bytes().to_vec();
    if path.len() > PATH_LENGTH {
        let message = format!(
            "Path length ({}) is longer than maximum supported length ({PATH_LENGTH}) and will be truncated",
            path.len()
        );
        vm.warn_by_default(Category::Misc, message)?;
    }
    // Every byte of a name in the abstract namespace counts, so it gets no padding.
    let is_abstract = path.len() > 1 && path[0] == 0;
    path.resize(if is_abstract { path.len().min(PATH_LENGTH) } else { PATH_LENGTH }, 0);
    Ok(join(&[&family(AF_UNIX), &path]))
}

#[native]
fn unpack_sockaddr_un(vm: &mut Vm, sockaddr: &Value) -> Result<Value> {
    let mut address = sockaddr.plain_str();
    let length = address.len().saturating_sub(2).min(PATH_LENGTH);
    address.resize(2 + PATH_LENGTH);
    let address = sockaddr.is_defined().then_some(address).into();
    let path = &of_family::<{ 2 + PATH_LENGTH }>(vm, &address, AF_UNIX, "unpack_sockaddr_un")?[2..];
    // A name in the abstract namespace starts with a NUL, and may hold more.
    Ok(path[..memchr::memchr(0, path).filter(|&at| at > 0).unwrap_or(length)].into())
}

#[native]
fn pack_ip_mreq(vm: &mut Vm, multiaddr: &Value, interface: Option<&Value>) -> Result<Value> {
    Ok(join(&[&sized::<4>(vm, multiaddr, "pack_ip_mreq")?, &interface_address(vm, interface)?]))
}

#[native]
fn unpack_ip_mreq(vm: &mut Vm, ip_mreq: &Value) -> Result<Value> {
    sized::<8>(vm, ip_mreq, "unpack_ip_mreq").and_then(|it| vm.list(it.chunks(4)))
}

#[native]
fn pack_ip_mreq_source(vm: &mut Vm, multiaddr: &Value, source: &Value, interface: Option<&Value>) -> Result<Value> {
    let (group, source) = (sized::<4>(vm, multiaddr, "pack_ip_mreq")?, sized::<4>(vm, source, "pack_ip_mreq")?);
    Ok(join(&[&group, &interface_address(vm, interface)?, &source]))
}

#[native]
fn unpack_ip_mreq_source(vm: &mut Vm, ip_mreq: &Value) -> Result<Value> {
    sized::<12>(vm, ip_mreq, "unpack_ip_mreq_source").and_then(|it| vm.list([&it[..4], &it[8..], &it[4..8]]))
}

#[native]
fn pack_ipv6_mreq(vm: &mut Vm, multiaddr: &Value, ifindex: u32) -> Result<Value> {
    Ok(join(&[&sized::<16>(vm, multiaddr, "pack_ipv6_mreq")?, &ifindex.to_ne_bytes()]))
}

#[native]
fn unpack_ipv6_mreq(vm: &mut Vm, ipv6_mreq: &Value) -> Result<List<[Value; 2]>> {
    let it = sized::<20>(vm, ipv6_mreq, "unpack_ipv6_mreq")?;
    Ok(List([Value::from(&it[..16]), u32::from_ne_bytes([it[16], it[17], it[18], it[19]]).into()]))
}

/// What the look-up functions return: an error and then any results. On success the error is empty, and zero as a number.
fn with_status(outcome: std::result::Result<Vec<Value>, Failure>) -> List {
    let status =
        |message: &[u8], code: i32| Value::rich(Str::from_bytes(message), Detail::Number(Number::Int(code.into())));
    List(match outcome {
        Ok(results) => std::iter::once(status(b"", 0)).chain(results).collect(),
        Err(failure) => vec![status(&failure.message(), failure.0)],
    })
}

/// A name that is empty, or has a NUL in it, counts as none.
fn usable(name: Str) -> Option<CString> {
    CString::new(name.bytes()).ok().filter(|name| !name.is_empty())
}

#[native]
fn inet_aton(host: Str) -> Option<Str> {
    if let Ok(address) = host.text().parse::<Ipv4Addr>() {
        return Some(Str::from_bytes(&address.octets()));
    }
    let found =
        resolver::addresses(usable(host).as_deref(), None, Hints { family: AF_INET, ..Hints::default() }).ok()?;
    found.first()?.address.get(4..8).map(Str::from_bytes)
}

fn entry_hash(entry: Entry) -> Value {
    let fields = Hash::new();
    fields.reserve(5);
    for (name, number) in [("family", entry.family), ("socktype", entry.kind), ("protocol", entry.protocol)] {
        fields.add(name.into(), number.into());
    }
    fields.add("addr".into(), entry.address[..].into());
    fields.add("canonname".into(), entry.canonical_name.as_deref().into());
    fields.into()
}

#[native]
fn getaddrinfo(vm: &mut Vm, host: Option<Str>, service: Option<Str>, hints: &Value) -> Result<List> {
    let [flags, family, kind, protocol] = match hints {
        Value::Undef => [0; 4],
        Value::HashRef(hints) => ["flags", "family", "socktype", "protocol"]
            .map(|name| hints.get_named(name).unwrap_or_default().plain_number().clamped() as i32),
        _ => return Err(vm.error("hints is not a HASH reference")),
    };
    let (host, service) = (host.and_then(usable), service.and_then(usable));
    let found = resolver::addresses(host.as_deref(), service.as_deref(), Hints { flags, family, kind, protocol });
    Ok(with_status(found.map(|entries| entries.into_iter().map(entry_hash).collect())))
}

#[native]
fn getnameinfo(vm: &mut Vm, sockaddr: &Value, flags: Option<i32>, xflags: Option<i32>) -> Result<List> {
    const NO_HOST: i32 = 1;
    const NO_SERVICE: i32 = 2;
    let (address, omitted) = (sockaddr.as_str().ok_or_else(|| vm.error("addr is not a string"))?, xflags.unwrap_or(0));
    let wanted = Wanted { host: omitted & NO_HOST == 0, service: omitted & NO_SERVICE == 0 };
    let names = resolver::names(address.bytes(), flags.unwrap_or(0), wanted);
    Ok(with_status(names.map(|names| names.map(crate::system::bytes).into())))
}
