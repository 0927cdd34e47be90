//! `@ytt:ip`.

use std::net::IpAddr;

use ipnet::IpNet;
use starlark::values::{Heap, Value};

use super::Functions;
use crate::Error;
use crate::runtime::native::{Call, Outcome, getter};
use crate::runtime::structs::Struct;

pub(super) const FUNCTIONS: Functions = &[("ip.parse_addr", parse_addr), ("ip.parse_cidr", parse_cidr)];

fn parse_addr<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let text = call.text()?;
    Ok(address(call.heap, text.parse().map_err(|_| Error::new("invalid IP address").quoting(text))?))
}

fn parse_cidr<'v>(call: &mut Call<'v, '_>) -> Outcome<'v> {
    let (text, heap) = (call.text()?, call.heap);
    let net: IpNet = text.parse().map_err(|_| Error::new("invalid CIDR address").quoting(text))?;
    let methods = [
        ("addr", getter(heap, "net.addr", address(heap, net.network()))),
        ("string", getter(heap, "net.string", net.trunc().to_string())),
    ];
    call.give((address(heap, net.addr()), Struct::make(heap, "@ytt:ip.net", methods)))
}

fn address(heap: Heap<'_>, address: IpAddr) -> Value<'_> {
    // Go takes an IPv4 address that is mapped into IPv6 as IPv4.
    let address = address.to_canonical();
    let methods = [
        ("is_ipv4", getter(heap, "addr.is_ipv4", address.is_ipv4())),
        ("is_ipv6", getter(heap, "addr.is_ipv6", address.is_ipv6())),
        ("string", getter(heap, "addr.string", address.to_string())),
    ];
    Struct::make(heap, "@ytt:ip.addr", methods)
}
