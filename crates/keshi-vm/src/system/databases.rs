//! Users, groups, hosts, networks, protocols and services.

use crate::{Arguments, Context, LIST, Result, Vm};
use keshi_os::databases::{self, Group, Host, Network, Protocol, Service, User};
use keshi_os::identity::{self, Role};
use keshi_runtime::Value;
use std::ffi::{CStr, CString};

/// A built-in that looks a record up, and in scalar context gives field number `$scalar`.
macro_rules! lookup {
    ($scalar:literal, |$vm:ident, $arguments:pat_param| $call:expr) => {
        |$vm, arguments, context| {
            let $arguments = arguments;
            match $call.map(Record::fields) {
                Some(fields) if context != Context::List => Ok(fields.at($scalar).clone()),
                fields => $vm.list(fields.unwrap_or_default()),
            }
        }
    };
}

pub(super) fn register(vm: &mut Vm) {
    vm.add_builtins(&[
        ("getpwnam", lookup!(2, |vm, it| User::named(&name(vm, it.at(0))?))),
        ("getpwuid", lookup!(0, |vm, it| User::numbered(vm.to_int(it.at(0))? as u32))),
        ("getpwent", lookup!(0, |vm, _| User::next_in_scan())),
        ("getgrnam", lookup!(2, |vm, it| Group::named(&name(vm, it.at(0))?))),
        ("getgrgid", lookup!(0, |vm, it| Group::numbered(vm.to_int(it.at(0))? as u32))),
        ("getgrent", lookup!(0, |vm, _| Group::next_in_scan())),
        ("gethostbyname", lookup!(4, |vm, it| Host::named(&name(vm, it.at(0))?))),
        ("gethostbyaddr", lookup!(0, |vm, it| Host::at(vm.to_bytes(it.at(0))?.bytes(), vm.to_int(it.at(1))? as i32))),
        ("gethostent", lookup!(0, |vm, _| Host::next_in_scan())),
        ("getnetbyname", lookup!(3, |vm, it| Network::named(&name(vm, it.at(0))?))),
        (
            "getnetbyaddr",
            lookup!(0, |vm, it| Network::numbered(vm.to_int(it.at(0))? as u32, vm.to_int(it.at(1))? as i32)),
        ),
        ("getnetent", lookup!(0, |vm, _| Network::next_in_scan())),
        ("getprotobyname", lookup!(2, |vm, it| Protocol::named(&name(vm, it.at(0))?))),
        ("getprotobynumber", lookup!(0, |vm, it| Protocol::numbered(vm.to_int(it.at(0))? as i32))),
        ("getprotoent", lookup!(0, |vm, _| Protocol::next_in_scan())),
        ("getservbyname", lookup!(2, |vm, it| Service::named(&name(vm, it.at(0))?, or_any(&name(vm, it.at(1))?)))),
        ("getservbyport", lookup!(0, |vm, it| Service::at(vm.to_int(it.at(0))? as u16, or_any(&name(vm, it.at(1))?)))),
        ("getservent", lookup!(0, |vm, _| Service::next_in_scan())),
        ("setpwent", |_, _, _| scan(User::start_scan)),
        ("endpwent", |_, _, _| scan(User::end_scan)),
        ("setgrent", |_, _, _| scan(Group::start_scan)),
        ("endgrent", |_, _, _| scan(Group::end_scan)),
        ("sethostent", |_, _, _| scan(Host::start_scan)),
        ("endhostent", |_, _, _| scan(Host::end_scan)),
        ("setnetent", |_, _, _| scan(Network::start_scan)),
        ("endnetent", |_, _, _| scan(Network::end_scan)),
        ("setprotoent", |_, _, _| scan(Protocol::start_scan)),
        ("endprotoent", |_, _, _| scan(Protocol::end_scan)),
        ("setservent", |_, _, _| scan(Service::start_scan)),
        ("endservent", |_, _, _| scan(Service::end_scan)),
        ("getlogin", |_, _, _| Ok(databases::login_name().map_or(LIST, text))),
    ]);
}

fn scan(start_or_end: fn()) -> Result<Value> {
    start_or_end();
    Ok(Value::True)
}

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
        let password = databases::shadow_password(&keshi_os::c_string(&name)).unwrap_or(password);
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
