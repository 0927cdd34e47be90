//! How much content the owners of one namespace may keep in memory.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use killick_api::reasons;
use tokio::sync::Notify;

use crate::deliver::Order;
use crate::model::fingerprint::Digest;
use crate::model::location::Location;
use crate::model::locked::Locked;
use crate::model::problem::Problem;
use crate::model::shared::Shared;

const BUDGET: usize = 32 << 20;

#[derive(Default)]
pub(crate) struct Budgets(Shared<Location, Locked<Account>>);

/// One owner's part of its namespace's budget. It is given back when this is dropped.
pub(super) struct Part {
    /// `None` for a cluster-scoped owner, which no tenant can make.
    account: Option<Arc<Locked<Account>>>,
    held: Bill,
    wake: Arc<Notify>,
}

#[derive(Default)]
struct Account {
    used: usize,
    /// How many owners hold each piece of data. Only the first pays for it.
    holders: HashMap<Digest, usize>,
    /// The owners that were refused, and what they asked for.
    waiting: Vec<(Arc<Notify>, Bill)>,
}

#[derive(Default)]
struct Bill {
    data: BTreeMap<Digest, usize>,
    metadata: usize,
}

impl Budgets {
    /// `wake` is notified once there is room for content that was refused.
    pub(super) fn part(&self, location: &Location, wake: &Arc<Notify>) -> Part {
        let account = location.namespace().map(|_| self.0.get(location.clone(), Locked::default));
        Part { account, held: Bill::default(), wake: wake.clone() }
    }
}

impl Part {
    /// Pays for the order's content in place of the last one's, or takes the content out of the order, which leaves the
    /// copies as they are. With no order the last one's stays paid for.
    pub(super) fn pay(&mut self, order: Option<&mut Order>) -> Result<(), Problem> {
        let Some(order) = order else {
            self.account.iter().for_each(|account| account.lock().pass_on(&self.wake));
            return Ok(());
        };
        let contents = || order.outputs.iter().filter_map(|output| output.content.as_ref());
        let data = contents().map(|content| content.data_cost()).collect();
        if self.exchange(Bill {
            data,
            metadata: order.rule_cost() + contents().map(|content| content.metadata_cost()).sum::<usize>(),
        }) {
            return Ok(());
        }
        order.outputs.iter_mut().for_each(|output| output.content = None);
        if order.rule_cost() > 0 {
            (order.outputs, order.complete) = (Vec::new(), false);
        }
        let message = format!(
            "the objects of this namespace deliver more than its budget of {} MiB of distinct content. Delete some, or \
             make their content smaller. Existing copies stay as they are",
            BUDGET >> 20
        );
        Err(Problem::new(reasons::BUDGET_EXCEEDED, message))
    }

    /// Gives back what it holds, and takes `bill` or waits for it. Returns whether that fits.
    fn exchange(&mut self, bill: Bill) -> bool {
        let Some(account) = &self.account else { return true };
        let mut account = account.lock();
        account.release(&std::mem::take(&mut self.held));
        let fits = account.fits(&bill);
        if fits {
            account.hold(&bill);
        }
        account.pass_on(&self.wake);
        if fits {
            self.held = bill;
        } else {
            account.waiting.push((self.wake.clone(), bill));
        }
        fits
    }
}

impl Drop for Part {
    fn drop(&mut self) {
        if let Some(mut account) = self.account.as_ref().map(|account| account.lock()) {
            account.release(&self.held);
            account.pass_on(&self.wake);
        }
    }
}

impl Account {
    /// Ends the wait of one owner, and wakes the next for which there is room. Only one, or all would read their sources
    /// again for the same room. That one passes on in its turn.
    fn pass_on(&mut self, from: &Arc<Notify>) {
        self.waiting.retain(|(wake, _)| !Arc::ptr_eq(wake, from));
        if let Some(position) = self.waiting.iter().position(|(_, bill)| self.fits(bill)) {
            self.waiting.remove(position).0.notify_one();
        }
    }

    fn price(&self, bill: &Bill) -> usize {
        let new = bill.data.iter().filter(|(digest, _)| !self.holders.contains_key(*digest));
        bill.metadata + new.map(|(_, cost)| cost).sum::<usize>()
    }

    fn fits(&self, bill: &Bill) -> bool {
        self.used + self.price(bill) <= BUDGET
    }

    fn hold(&mut self, bill: &Bill) {
        self.used += self.price(bill);
        bill.data.keys().for_each(|digest| *self.holders.entry(*digest).or_default() += 1);
    }

    fn release(&mut self, bill: &Bill) {
        for digest in bill.data.keys() {
            let others = self.holders.remove(digest).unwrap_or(1) - 1;
            self.holders.extend((others > 0).then_some((*digest, others)));
        }
        self.used -= self.price(bill);
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;

    use super::*;

    const PIECE: usize = BUDGET / 4;

    #[test]
    fn equal_data_is_paid_once_and_no_owner_waits_while_there_is_room_for_it() {
        for seed in 0..200 {
            let (mut random, budgets) = (fastrand::Rng::with_seed(seed), Budgets::default());
            let new = || budgets.part(&Location::within("a"), &Arc::default());
            let ask =
                |part: &mut Part, piece: u8| part.exchange(Bill { data: [([piece; 32], PIECE)].into(), metadata: 0 });
            let mut owners: Vec<(Part, Option<u8>)> = (0..8).map(|_| (new(), None)).collect();
            for _ in 0..50 {
                let (part, wanted) = &mut owners[random.usize(..8)];
                *wanted = Some(random.u8(..8)).filter(|piece| *piece < 6);
                match wanted {
                    Some(piece) => drop(ask(part, *piece)),
                    None => *part = new(),
                }
                while let Some((part, wanted)) =
                    owners.iter_mut().find(|(it, _)| it.wake.notified().now_or_never().is_some())
                {
                    assert!(ask(part, wanted.unwrap()), "seed {seed}: woken in vain");
                }
                let held: BTreeMap<_, _> = owners.iter().flat_map(|(part, _)| part.held.data.clone()).collect();
                assert!(held.len() <= 4);
                assert_eq!(owners[0].0.account.as_ref().unwrap().lock().used, held.len() * PIECE);
                for piece in
                    owners.iter().filter(|(part, _)| part.held.data.is_empty()).filter_map(|(_, wanted)| *wanted)
                {
                    assert!(held.len() == 4 && !held.contains_key(&[piece; 32]), "seed {seed}: left waiting");
                }
            }
        }
    }
}
