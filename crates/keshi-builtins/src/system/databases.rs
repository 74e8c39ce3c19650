//! Users, groups, hosts, networks, protocols and services.

use keshi_os::c_string;
use keshi_os::databases::{self, Group, Host, Network, Protocol, Service, User};
use keshi_os::identity::{self, Role};
use keshi_runtime::Value;
use keshi_vm::{Arguments, Context, LIST, Result, Vm};
use std::ffi::{CStr, CString};

pub(crate) fn getpwnam(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let record = User::named(&name(vm, arguments.at(0))?);
    found(vm, record, 2, context)
}

pub(crate) fn getpwuid(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let record = User::numbered(vm.to_int(arguments.at(0))? as u32);
    found(vm, record, 0, context)
}

pub(crate) fn getpwent(vm: &mut Vm, _: &[Value], context: Context) -> Result<Value> {
    let record = User::next_in_scan();
    found(vm, record, 0, context)
}

pub(crate) fn getgrnam(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let record = Group::named(&name(vm, arguments.at(0))?);
    found(vm, record, 2, context)
}

pub(crate) fn getgrgid(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let record = Group::numbered(vm.to_int(arguments.at(0))? as u32);
    found(vm, record, 0, context)
}

pub(crate) fn getgrent(vm: &mut Vm, _: &[Value], context: Context) -> Result<Value> {
    let record = Group::next_in_scan();
    found(vm, record, 0, context)
}

pub(crate) fn gethostbyname(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let record = Host::named(&name(vm, arguments.at(0))?);
    found(vm, record, 4, context)
}

pub(crate) fn gethostbyaddr(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let record = Host::at(vm.to_bytes(arguments.at(0))?.bytes(), vm.to_int(arguments.at(1))? as i32);
    found(vm, record, 0, context)
}

pub(crate) fn gethostent(vm: &mut Vm, _: &[Value], context: Context) -> Result<Value> {
    let record = Host::next_in_scan();
    found(vm, record, 0, context)
}

pub(crate) fn getnetbyname(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let record = Network::named(&name(vm, arguments.at(0))?);
    found(vm, record, 3, context)
}

pub(crate) fn getnetbyaddr(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let record = Network::numbered(vm.to_int(arguments.at(0))? as u32, vm.to_int(arguments.at(1))? as i32);
    found(vm, record, 0, context)
}

pub(crate) fn getnetent(vm: &mut Vm, _: &[Value], context: Context) -> Result<Value> {
    let record = Network::next_in_scan();
    found(vm, record, 0, context)
}

pub(crate) fn getprotobyname(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let record = Protocol::named(&name(vm, arguments.at(0))?);
    found(vm, record, 2, context)
}

pub(crate) fn getprotobynumber(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let record = Protocol::numbered(vm.to_int(arguments.at(0))? as i32);
    found(vm, record, 0, context)
}

pub(crate) fn getprotoent(vm: &mut Vm, _: &[Value], context: Context) -> Result<Value> {
    let record = Protocol::next_in_scan();
    found(vm, record, 0, context)
}

pub(crate) fn getservbyname(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let record = Service::named(&name(vm, arguments.at(0))?, or_any(&name(vm, arguments.at(1))?));
    found(vm, record, 2, context)
}

pub(crate) fn getservbyport(vm: &mut Vm, arguments: &[Value], context: Context) -> Result<Value> {
    let record = Service::at(vm.to_int(arguments.at(0))? as u16, or_any(&name(vm, arguments.at(1))?));
    found(vm, record, 0, context)
}

pub(crate) fn getservent(vm: &mut Vm, _: &[Value], context: Context) -> Result<Value> {
    let record = Service::next_in_scan();
    found(vm, record, 0, context)
}

pub(crate) fn setpwent(_: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    scan(User::start_scan)
}

pub(crate) fn endpwent(_: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    scan(User::end_scan)
}

pub(crate) fn setgrent(_: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    scan(Group::start_scan)
}

pub(crate) fn endgrent(_: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    scan(Group::end_scan)
}

pub(crate) fn sethostent(_: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    scan(Host::start_scan)
}

pub(crate) fn endhostent(_: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    scan(Host::end_scan)
}

pub(crate) fn setnetent(_: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    scan(Network::start_scan)
}

pub(crate) fn endnetent(_: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    scan(Network::end_scan)
}

pub(crate) fn setprotoent(_: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    scan(Protocol::start_scan)
}

pub(crate) fn endprotoent(_: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    scan(Protocol::end_scan)
}

pub(crate) fn setservent(_: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    scan(Service::start_scan)
}

pub(crate) fn endservent(_: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    scan(Service::end_scan)
}

pub(crate) fn getlogin(_: &mut Vm, _: &[Value], _: Context) -> Result<Value> {
    Ok(databases::login_name().map_or(LIST, text))
}

/// What a look-up returns: all the fields of the record, or in scalar context field number `scalar`.
fn found(vm: &mut Vm, record: Option<impl Record>, scalar: usize, context: Context) -> Result<Value> {
    match record.map(Record::fields) {
        Some(fields) if context != Context::List => Ok(fields.at(scalar).clone()),
        fields => vm.list(fields.unwrap_or_default()),
    }
}

fn scan(start_or_end: fn()) -> Result<Value> {
    start_or_end();
    Ok(Value::True)
}

/// A name to look up. One with a NUL inside becomes empty.
fn name(vm: &mut Vm, value: &Value) -> Result<CString> {
    Ok(CString::new(vm.to_str(value)?.bytes()).unwrap_or_default())
}

/// An empty protocol stands for any.
fn or_any(protocol: &CStr) -> Option<&CStr> {
    Some(protocol).filter(|protocol| !protocol.is_empty())
}

/// For `~` and `~user` in a pattern.
pub(super) fn home_directory(user: &[u8]) -> Option<Vec<u8>> {
    if let Some(home) = std::env::var_os("HOME").filter(|_| user.is_empty()) {
        return Some(home.into_encoded_bytes());
    }
    let name = CString::new(user).ok()?;
    let record = if user.is_empty() { User::numbered(identity::user(Role::Real)) } else { User::named(&name) };
    Some(record?.home)
}

fn text(bytes: Vec<u8>) -> Value {
    bytes[..].into()
}

fn words(list: Vec<Vec<u8>>) -> Value {
    text(list.join(&b' '))
}

trait Record {
    /// What a look-up gives in list context.
    fn fields(self) -> Vec<Value>;
}

impl Record for User {
    fn fields(self) -> Vec<Value> {
        let User { name, password, id, group, description, home, shell } = self;
        let password = databases::shadow_password(&c_string(&name)).unwrap_or(password);
        let (quota, comment) = ("".into(), "".into());
        vec![
            text(name),
            text(password),
            id.into(),
            group.into(),
            quota,
            comment,
            text(description),
            text(home),
            text(shell),
        ]
    }
}

impl Record for Group {
    fn fields(self) -> Vec<Value> {
        vec![text(self.name), text(self.password), self.id.into(), words(self.members)]
    }
}

impl Record for Host {
    fn fields(self) -> Vec<Value> {
        let start = [text(self.name), words(self.aliases), self.family.into(), self.address_length.into()];
        start.into_iter().chain(self.addresses.into_iter().map(text)).collect()
    }
}

impl Record for Network {
    fn fields(self) -> Vec<Value> {
        vec![text(self.name), words(self.aliases), self.family.into(), self.number.into()]
    }
}

impl Record for Protocol {
    fn fields(self) -> Vec<Value> {
        vec![text(self.name), words(self.aliases), self.number.into()]
    }
}

impl Record for Service {
    fn fields(self) -> Vec<Value> {
        vec![text(self.name), words(self.aliases), i32::from(self.port).into(), text(self.protocol)]
    }
}
