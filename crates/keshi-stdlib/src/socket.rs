//! Socket: constants, packed addresses and name look-up.

use keshi_runtime::{Detail, Hash, Number, Str, Value};
use keshi_vm::{Arguments, Category, Context, LIST, Result, Vm};
use std::ffi::{CStr, CString};
use std::net::{Ipv4Addr, Ipv6Addr};
use std::ptr;

const PATH_LENGTH: usize = 108;

pub fn install(vm: &mut Vm) -> Result<()> {
    system_constants!(
        vm, "Socket", AF_DECnet PF_DECnet PF_LOCAL IPPROTO_AH IPPROTO_ESP IPPROTO_GRE IPV6_TCLASS IP_BIND_ADDRESS_NO_PORT
        IP_MULTICAST_ALL IP_NODEFRAG SO_LOCK_FILTER SO_SECURITY_AUTHENTICATION SO_SECURITY_ENCRYPTION_NETWORK
        SO_SECURITY_ENCRYPTION_TRANSPORT TCP_TIMESTAMP
        AF_APPLETALK AF_INET AF_INET6 AF_KEY AF_LOCAL AF_ROUTE AF_SNA AF_UNIX AF_UNSPEC AF_X25 PF_APPLETALK
        PF_INET PF_INET6 PF_KEY PF_ROUTE PF_SNA PF_UNIX PF_UNSPEC PF_X25 SOCK_DGRAM SOCK_RAW SOCK_RDM SOCK_SEQPACKET
        SOCK_STREAM SOCK_NONBLOCK SOCK_CLOEXEC SOL_SOCKET SOMAXCONN SO_ACCEPTCONN SO_ATTACH_FILTER SO_BINDTODEVICE
        SO_BROADCAST SO_BSDCOMPAT SO_BUSY_POLL SO_DEBUG SO_DETACH_FILTER SO_DOMAIN SO_DONTROUTE SO_ERROR SO_KEEPALIVE
        SO_LINGER SO_MARK SO_OOBINLINE SO_PASSCRED SO_PEEK_OFF SO_PEERCRED SO_PRIORITY SO_PROTOCOL SO_RCVBUF SO_RCVBUFFORCE
        SO_RCVLOWAT SO_RCVTIMEO SO_REUSEADDR SO_REUSEPORT SO_RXQ_OVFL SO_SNDBUF SO_SNDBUFFORCE SO_SNDLOWAT SO_SNDTIMEO
        SO_TIMESTAMP SO_TYPE SHUT_RD SHUT_RDWR SHUT_WR SCM_CREDENTIALS SCM_RIGHTS SCM_TIMESTAMP MSG_CTRUNC MSG_DONTROUTE
        MSG_DONTWAIT MSG_EOR MSG_ERRQUEUE MSG_FASTOPEN MSG_FIN MSG_NOSIGNAL MSG_OOB MSG_PEEK MSG_RST MSG_SYN MSG_TRUNC
        MSG_WAITALL UIO_MAXIOV IP_ADD_MEMBERSHIP IP_ADD_SOURCE_MEMBERSHIP IP_DROP_MEMBERSHIP IP_DROP_SOURCE_MEMBERSHIP
        IP_FREEBIND IP_HDRINCL IP_MTU IP_MTU_DISCOVER IP_MULTICAST_IF IP_MULTICAST_LOOP IP_MULTICAST_TTL IP_OPTIONS
        IP_RECVERR IP_RECVOPTS IP_RETOPTS IP_TOS IP_TRANSPARENT IP_TTL IP_PMTUDISC_DO IP_PMTUDISC_DONT IP_PMTUDISC_PROBE
        IP_PMTUDISC_WANT IPTOS_LOWDELAY IPTOS_THROUGHPUT IPTOS_RELIABILITY IPTOS_MINCOST IPPROTO_IP IPPROTO_IPV6 IPPROTO_RAW
        IPPROTO_ICMP IPPROTO_ICMPV6 IPPROTO_IGMP IPPROTO_SCTP IPPROTO_TCP IPPROTO_UDP IPV6_ADD_MEMBERSHIP
        IPV6_DROP_MEMBERSHIP IPV6_MTU IPV6_MTU_DISCOVER IPV6_MULTICAST_HOPS IPV6_MULTICAST_IF IPV6_MULTICAST_LOOP
        IPV6_RECVERR IPV6_ROUTER_ALERT IPV6_UNICAST_HOPS IPV6_V6ONLY TCP_CONGESTION TCP_CORK TCP_DEFER_ACCEPT TCP_FASTOPEN
        TCP_INFO TCP_KEEPCNT TCP_KEEPIDLE TCP_KEEPINTVL TCP_LINGER2 TCP_MAXSEG TCP_MD5SIG TCP_NODELAY TCP_QUICKACK TCP_SYNCNT
        TCP_USER_TIMEOUT TCP_WINDOW_CLAMP AI_ADDRCONFIG AI_ALL AI_CANONNAME AI_NUMERICHOST AI_NUMERICSERV AI_PASSIVE
        AI_V4MAPPED NI_DGRAM NI_NAMEREQD NI_NOFQDN NI_NUMERICHOST NI_NUMERICSERV EAI_AGAIN EAI_BADFLAGS EAI_FAIL EAI_FAMILY
        EAI_NODATA EAI_NONAME EAI_SERVICE EAI_SOCKTYPE EAI_SYSTEM
    );
    let others = [
        ("IOV_MAX", 1024),
        ("EAI_ADDRFAMILY", -9),
        ("IPV6_JOIN_GROUP", 20),
        ("IPV6_LEAVE_GROUP", 21),
        ("AF_MAX", 41),
        ("PF_MAX", 41),
        ("AI_IDN", 64),
        ("AI_CANONIDN", 128),
        ("NI_IDN", 32),
        ("IP_RECVRETOPTS", 7),
        ("MSG_PROXY", 16),
    ];
    crate::define_constants(vm, "Socket", &others);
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
    vm.define_natives(
        "Socket",
        &[
            ("AUTOLOAD", |vm, _, _| {
                let name = vm.glob("Socket::AUTOLOAD").scalar().get().plain_str().text().replace("Socket::", "");
                Err(vm.error(format!("Your vendor has not defined Socket macro {name}, used")))
            }),
            ("inet_aton", inet_aton),
            ("inet_ntoa", |vm, arguments, _| {
                Ok(Ipv4Addr::from(sized::<4>(vm, arguments.at(0), "inet_ntoa")?).to_string().into())
            }),
            ("inet_ntop", inet_ntop),
            ("inet_pton", |vm, arguments, _| {
                let text = vm.to_text(arguments.at(1))?;
                Ok(match is_version_6(vm, arguments.at(0), "inet_pton")? {
                    true => text.parse::<Ipv6Addr>().ok().map(|address| Str::from_bytes(&address.octets())).into(),
                    false => text.parse::<Ipv4Addr>().ok().map(|address| Str::from_bytes(&address.octets())).into(),
                })
            }),
            ("sockaddr_family", |vm, arguments, _| match *vm.to_bytes(arguments.at(0))?.bytes() {
                [first, second, ..] => Ok(u32::from(u16::from_ne_bytes([first, second])).into()),
                ref short => Err(vm.error(format!(
                    "Bad arg length for Socket::sockaddr_family, length is {}, should be at least 2",
                    short.len()
                ))),
            }),
            ("pack_sockaddr_in", |vm, arguments, _| {
                let (port, address) = (
                    port(vm, arguments.at(0), "pack_sockaddr_in")?,
                    sized::<4>(vm, arguments.at(1), "pack_sockaddr_in")?,
                );
                Ok(join(&[&family(libc::AF_INET), &port, &address, &[0; 8]]))
            }),
            ("pack_sockaddr_in6", |vm, arguments, _| {
                let (port, address) = (
                    port(vm, arguments.at(0), "pack_sockaddr_in6")?,
                    sized::<16>(vm, arguments.at(1), "pack_sockaddr_in6")?,
                );
                let [scope, flow] = [2, 3].map(|index| arguments.at(index).plain_number().to_unsigned() as u32);
                Ok(join(&[&family(libc::AF_INET6), &port, &flow.to_be_bytes(), &address, &scope.to_ne_bytes()]))
            }),
            ("pack_sockaddr_un", pack_path),
            ("unpack_sockaddr_in", |vm, arguments, context| {
                let bytes = of_family::<16>(vm, arguments.at(0), libc::AF_INET, "unpack_sockaddr_in")?;
                let address = Value::from(&bytes[4..8]);
                if context == Context::List { vm.list([big_endian(&bytes[2..4]), address]) } else { Ok(address) }
            }),
            ("unpack_sockaddr_in6", |vm, arguments, context| {
                let bytes = of_family::<28>(vm, arguments.at(0), libc::AF_INET6, "unpack_sockaddr_in6")?;
                let (address, scope) =
                    (Value::from(&bytes[8..24]), u32::from_ne_bytes([bytes[24], bytes[25], bytes[26], bytes[27]]));
                if context == Context::List {
                    vm.list([big_endian(&bytes[2..4]), address, scope.into(), big_endian(&bytes[4..8])])
                } else {
                    Ok(address)
                }
            }),
            ("unpack_sockaddr_un", unpack_path),
            ("pack_ip_mreq", |vm, arguments, _| {
                Ok(join(&[&sized::<4>(vm, arguments.at(0), "pack_ip_mreq")?, &interface(vm, arguments, 1)?]))
            }),
            ("unpack_ip_mreq", |vm, arguments, _| {
                sized::<8>(vm, arguments.at(0), "unpack_ip_mreq").and_then(|it| vm.list(it.chunks(4)))
            }),
            ("pack_ip_mreq_source", |vm, arguments, _| {
                let (group, source) = (
                    sized::<4>(vm, arguments.at(0), "pack_ip_mreq")?,
                    sized::<4>(vm, arguments.at(1), "pack_ip_mreq")?,
                );
                Ok(join(&[&group, &interface(vm, arguments, 2)?, &source]))
            }),
            ("unpack_ip_mreq_source", |vm, arguments, _| {
                sized::<12>(vm, arguments.at(0), "unpack_ip_mreq_source")
                    .and_then(|it| vm.list([&it[..4], &it[8..], &it[4..8]]))
            }),
            ("pack_ipv6_mreq", |vm, arguments, _| {
                Ok(join(&[
                    &sized::<16>(vm, arguments.at(0), "pack_ipv6_mreq")?,
                    &(vm.to_int(arguments.at(1))? as u32).to_ne_bytes(),
                ]))
            }),
            ("unpack_ipv6_mreq", |vm, arguments, _| {
                let it = sized::<20>(vm, arguments.at(0), "unpack_ipv6_mreq")?;
                vm.list([Value::from(&it[..16]), u32::from_ne_bytes([it[16], it[17], it[18], it[19]]).into()])
            }),
            ("getaddrinfo", getaddrinfo),
            ("getnameinfo", getnameinfo),
        ],
    );
    crate::declare_missing_exports(vm, "Socket");
    Ok(())
}

fn join(parts: &[&[u8]]) -> Value {
    parts.concat()[..].into()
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

fn interface(vm: &mut Vm, arguments: &[Value], index: usize) -> Result<[u8; 4]> {
    arguments.defined(index).map_or(Ok([0; 4]), |address| sized(vm, address, "pack_ip_mreq"))
}

fn port(vm: &mut Vm, value: &Value, name: &str) -> Result<[u8; 2]> {
    let port = if value.is_defined() { vm.to_int(value)? } else { 0 };
    if port > 0xffff {
        let message = format!("Port number above 0xFFFF, will be truncated to {} for Socket::{name}", port as u16);
        vm.warn_by_default(Category::Misc, message)?;
    }
    Ok((port as u16).to_be_bytes())
}

fn is_version_6(vm: &mut Vm, family: &Value, name: &str) -> Result<bool> {
    match vm.to_int(family)? as i32 {
        family @ (libc::AF_INET | libc::AF_INET6) => Ok(family == libc::AF_INET6),
        other => Err(vm.error(format!(
            "Bad address family for Socket::{name}, got {other}, should be either AF_INET or AF_INET6"
        ))),
    }
}

fn inet_ntop(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let (is_long, mut bytes) = (is_version_6(vm, arguments.at(0), "inet_ntop")?, vm.to_str(arguments.at(1))?);
    if !bytes.downgrade() {
        return Err(vm.error("Wide character in Socket::inet_ntop"));
    }
    let (text, version, length) = match is_long {
        true => (<[u8; 16]>::try_from(bytes.bytes()).map(|octets| Ipv6Addr::from(octets).to_string()), 6, 16),
        false => (<[u8; 4]>::try_from(bytes.bytes()).map(|octets| Ipv4Addr::from(octets).to_string()), 4, 4),
    };
    let problem =
        format!("Bad address length for Socket::inet_ntop on IPv{version}; got {}, should be {length}", bytes.len());
    text.map(Value::from).map_err(|_| vm.error(problem))
}

fn pack_path(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let path = arguments.defined(0).ok_or_else(|| vm.error("Undefined path for Socket::pack_sockaddr_un"))?;
    let mut path = vm.to_str(path)?.bytes().to_vec();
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
    Ok(join(&[&family(libc::AF_UNIX), &path]))
}

fn unpack_path(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let mut address = arguments.at(0).plain_str();
    let length = address.len().saturating_sub(2).min(PATH_LENGTH);
    address.resize(2 + PATH_LENGTH);
    let address = arguments.defined(0).map(|_| address).into();
    let path = &of_family::<{ 2 + PATH_LENGTH }>(vm, &address, libc::AF_UNIX, "unpack_sockaddr_un")?[2..];
    // A name in the abstract namespace starts with a NUL, and may hold more.
    Ok(path[..memchr::memchr(0, path).filter(|&at| at > 0).unwrap_or(length)].into())
}

/// The error as the look-up functions give it: a message that is zero as a number, and false, on success.
fn status(code: i32) -> Value {
    // SAFETY: the message is a constant that ends in a NUL.
    let message = if code == 0 { c"" } else { unsafe { CStr::from_ptr(libc::gai_strerror(code)) } };
    Value::rich(Str::from_bytes(message.to_bytes()), Detail::Number(Number::Int(code.into())))
}

/// `hints` are the flags, family, type and protocol.
fn look_up(host: &Str, service: &Str, hints: [i32; 4]) -> std::result::Result<Vec<Value>, i32> {
    let [host, service] = [host, service].map(|text| CString::new(text.bytes()).ok().filter(|text| !text.is_empty()));
    let pointer = |text: &Option<CString>| text.as_deref().map_or(ptr::null(), CStr::as_ptr);
    let ([ai_flags, ai_family, ai_socktype, ai_protocol], mut first, mut found) = (hints, ptr::null_mut(), Vec::new());
    // SAFETY: all zeros is valid for the hints, the names are null or end in a NUL, and the list is read before it is freed.
    unsafe {
        let hints = libc::addrinfo { ai_flags, ai_family, ai_socktype, ai_protocol, ..std::mem::zeroed() };
        match libc::getaddrinfo(pointer(&host), pointer(&service), &hints, &mut first) {
            0 => {}
            code => return Err(code),
        }
        for entry in std::iter::successors(first.as_ref(), |entry| entry.ai_next.as_ref()) {
            let fields = Hash::new();
            for (name, number) in
                [("family", entry.ai_family), ("socktype", entry.ai_socktype), ("protocol", entry.ai_protocol)]
            {
                fields.insert(&name.into(), number.into());
            }
            fields.insert(
                &"addr".into(),
                std::slice::from_raw_parts(entry.ai_addr.cast::<u8>(), entry.ai_addrlen as usize).into(),
            );
            fields.insert(
                &"canonname".into(),
                entry.ai_canonname.as_ref().map(|name| CStr::from_ptr(name).to_bytes()).into(),
            );
            found.push(fields.into());
        }
        libc::freeaddrinfo(first);
    }
    Ok(found)
}

fn inet_aton(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let found = look_up(&vm.to_str(arguments.at(0))?, &Str::default(), [0, libc::AF_INET, 0, 0]).unwrap_or_default();
    let Some(Value::HashRef(first)) = found.first() else { return Ok(Value::Undef) };
    Ok(first.get_named("addr").map(|address| address.plain_str().slice(4, 8)).into())
}

fn getaddrinfo(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let hints = match arguments.at(2) {
        Value::Undef => [0; 4],
        Value::HashRef(hints) => ["flags", "family", "socktype", "protocol"]
            .map(|name| hints.get_named(name).unwrap_or_default().plain_number().clamped() as i32),
        _ => return Err(vm.error("hints is not a HASH reference")),
    };
    let mut text = |index| arguments.defined(index).map_or(Ok(Str::default()), |value| vm.to_str(value));
    let result = look_up(&text(0)?, &text(1)?, hints);
    vm.push(status(*result.as_ref().err().unwrap_or(&0)));
    vm.list(result.unwrap_or_default())
}

fn getnameinfo(vm: &mut Vm, arguments: &[Value], _: Context) -> Result<Value> {
    let address = arguments.at(0).as_str().ok_or_else(|| vm.error("addr is not a string"))?.bytes().to_vec();
    let [flags, omitted] = [1, 2].map(|index| arguments.at(index).plain_number().clamped() as i32);
    let mut names = [[0u8; 1025]; 2];
    let [host, service] = names.each_mut().map(|buffer| buffer.as_mut_ptr().cast());
    let [host_size, service_size] = [1, 2].map(|bit| if omitted & bit == 0 { 1024 } else { 0 });
    // SAFETY: each buffer is at least as large as the size that goes with it.
    let code = unsafe {
        libc::getnameinfo(address.as_ptr().cast(), address.len() as u32, host, host_size, service, service_size, flags)
    };
    vm.push(status(code));
    for (name, size) in names.iter().zip([host_size, service_size]).filter(|_| code == 0) {
        vm.push(CStr::from_bytes_until_nul(name).ok().filter(|_| size > 0).map(CStr::to_bytes));
    }
    Ok(LIST)
}
