//! Damaged logs give rows or an error, never a panic.

use rand::seq::IndexedRandom;
use rand::{RngExt, SeedableRng};
use rand_xoshiro::Xoshiro256PlusPlus;

use super::*;
use crate::log::describe;

const LOGS: [&str; 11] = [
    "t,key,x,node\n2024-01-01,x,1,a\n2024-01-02,x,2 kW,a\n2024-01-01,r,on,b\n2024-01-03,r,,a\n2024-01-03,t,5 W,a\n",
    "{\"t\":1,\"x\":2.5,\"r\":{\"a\":[1,null]}}\n{\"t\":2,\"key\":\"x\",\"x\":NaN}\na/b {\"t\":3,\"x\":\"4 V\"}\n",
    "t = 1\nx = 2 kW\nr: on\n\nt = 2\nx = 3 W, r: off\n>x:5:1§V|g\n12:00:00.1 -> x=4\n",
    "31/01/2024 12:00:00 5W, 2C\n31/01/2024 12:00:01 -5W, 3C\n31/01/2024 12:00:02 1kW, 359C\n",
    "y,mo,d,x\n2024,1,31,1\n2024,2,1,2\n24,Feb,2,359\n",
    "\"t\n(s)\",x,r\n1,1,\"a\nb\"\n2,,a\n3,2,b\n",
    "t_ms,x,r,done,p,q\n0,1.5,1,False,0.5,0.5\n10,2.5,0,True,0.2,0.4\n4294967295,-1,2,0,1,0\n5,3,1,1,0,1\n",
    "Title\n\nt;x;r;done;p;q\ns;V;-;-;-;-\n31.01.2024 12:00:00,5;1.234,5;1;no;0,5;0,5\n01.02.2024 00:00:00;2;0;yes;1;1\n",
    "\"t\" \"x\" \"r\"\n\"1\" 12:00:00 1e3 \"a b\"\n\"2\" 12:00:01 0x1F c\n",
    "Date\tTime\tx\n1/2/24\t11:59 PM\t3 V\n2/2/24\t12:01 AM\t4 V\nx\tTime\tDate\n5 V\t1:00 AM\t2/2/24\n",
    "t:1,x:2,r:3\nt:2,x:3,r:4\n,,\n,,\n,,\nt:3,x:1,r:\n",
];

const PIECES: &str = ",~;~\t~ ~\"~\n~\r~\0~:~.~-~+~e~#~=~é~\u{feff}~\u{2212}~\x1b[~NaN~1e308~\
                      99999999999999999999~9999-12-31~ days ~Z~sep=~x~Total~(~%~{~}~[~§~>~ kW";

const FLAGS: [&str; 11] = [
    "--pivot key --values x --signal x --gamma 0.9 --hold",
    "--pivot 2 --values 3 --series 4 --time 1 --until end --within 1d",
    "--signal x --time 1,2,3 --horizon 1h --angle x --missing x=2",
    "--signal 2 --series 3 --time 1 --time-unit s --horizon 1s --hold",
    "--until 2>2 --within 3 --period 2",
    "--signal x --gamma 0.9",
    "--signal 2>1 --time 1 --horizon 1s",
    "--signal 3=c --time 1 --time-unit d --horizon 1ms --missing 1",
    "--reward 3 --terminal 4 --target-prob 5 --behavior-prob 6 --gamma 1",
    "--signal 1 --inputs 2,3 --time 2 --gamma 0 --header 0 --decimal comma",
    "--signal b --names a,b,c --header 2 --gamma 0.5 --separator space",
];

fn damage(rng: &mut Xoshiro256PlusPlus) -> Vec<u8> {
    let pieces: Vec<_> = PIECES.split('~').collect();
    let mut log = LOGS.choose(rng).unwrap().as_bytes().to_vec();
    for _ in 0..rng.random_range(0..8) {
        let start = rng.random_range(0..=log.len());
        let end = log.len().min(start + rng.random_range(0..12));
        match rng.random_range(0..8) {
            0 => log.truncate(start),
            1 => log.insert(start, rng.random()),
            2 => log.extend_from_within(start..),
            3 | 4 => drop(log.drain(start..end)),
            _ => drop(log.splice(start..start, pieces.choose(rng).unwrap().bytes())),
        }
    }
    log
}

fn fuzz(cases: u64) {
    let mut accepted = 0;
    for seed in 0..cases {
        let rng = &mut Xoshiro256PlusPlus::seed_from_u64(seed);
        let log = damage(rng);
        if let Ok(description) = describe(source(&log), &Format::default(), None, None) {
            assert!(description.to_string().starts_with("log.csv"));
        }
        let Ok(loaded) = try_all(&[&log], FLAGS.choose(rng).unwrap()) else {
            continue;
        };
        accepted += 1;
        assert_eq!(
            loaded.tally.rows,
            loaded.dataset.len() as u64,
            "seed {seed}"
        );
        for row in (0..loaded.dataset.len()).map(|row| loaded.dataset.row(row)) {
            let mut numbers = row
                .readings
                .iter()
                .chain([&row.event.reward, &row.event.ratio]);
            assert!(numbers.all(|number| !number.is_infinite()), "seed {seed}");
        }
        streamed(damage(rng), &loaded.columns).ok();
    }
    assert!(accepted > cases / 10, "most cases never reach the rows");
}

#[test]
fn damaged_logs_never_panic() {
    fuzz(2000);
}

#[test]
#[ignore = "long"]
fn long_damaged_logs_never_panic() {
    fuzz(20_000);
}
