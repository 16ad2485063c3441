//! Version-2 models through the C interface.

use std::ptr::{null, null_mut};

use tinytd::ffi::*;
use tinytd::{Buffer, Model, Predictor};

use crate::common::uniform;
use crate::rig::Rig;
use crate::{GUARD, Running, Words, model, predictor, samples};

fn file(rig: &Rig) -> Vec<u8> {
    let mut bytes = Vec::new();
    let sink = |part: &[u8]| {
        bytes.extend(part);
        Ok(())
    };
    Model::write_pipeline(&rig.design, &rig.state, b"labels", sink).unwrap();
    bytes
}

fn loaded(bytes: &[u8]) -> Predictor<Words> {
    let model = Model::parse(bytes).unwrap();
    let mut safe = Predictor::new(Buffer::new(vec![0.0; model.footprint().unwrap().words()]));
    safe.load(&model).unwrap();
    safe
}

/// Starts as an export does, in a buffer with no room for the design, less `short` bytes.
fn in_place(rig: &Rig, short: usize) -> Result<Running, Status> {
    let (mut model, mut handle) = (file(rig), null_mut());
    assert!(model.as_ptr().cast::<u32>().is_aligned());
    let size = TINYTD_STATE_SIZE + 4 * (rig.layout.words - rig.layout.front) - short;
    let mut memory = vec![GUARD; size + 16];
    let (buffer, bytes) = (memory.as_mut_ptr().cast(), model.as_mut_ptr().cast());
    // SAFETY: the pointers come from live vectors, with their lengths.
    match unsafe { tinytd_start_version_2(&mut handle, buffer, size, bytes, model.len()) } {
        TINYTD_OK => Ok(Running {
            handle,
            memory,
            model,
        }),
        status => Err(status),
    }
}

/// Makes the same calls on both, and compares all that they give.
fn compare(c: &mut Running, safe: &mut Predictor<Words>) {
    let (rng, count) = (&mut tinytd::rng(3), safe.answers().len());
    for step in 0..200 {
        if step % 70 == 30 {
            safe.begin_series();
            safe.set_clock(77 * step, step);
            assert_eq!(tinytd_begin_series(c.get()), TINYTD_OK);
            assert_eq!(tinytd_set_clock(c.get(), 77 * step, step), TINYTD_OK);
        }
        let stranger = if step % 50 == 49 { 25.0 } else { 0.0 };
        let readings = [stranger, uniform(rng), uniform(rng)];
        let first = safe.observe(&readings, 0).unwrap();
        assert_eq!(c.observe(&readings), Ok(first));
        let paid = safe.reward(readings[1]).is_ok();
        assert_eq!(tinytd_reward(c.get(), readings[1]) == TINYTD_OK, paid);

        let (mut answers, [mut low, mut high, mut surprise]) = (vec![9.0; count], [9.0; 3]);
        // SAFETY: the pointers are to locals, with their lengths.
        let interval = unsafe {
            tinytd_answers(c.get(), answers.as_mut_ptr(), count);
            tinytd_surprise(c.get(), &mut surprise);
            tinytd_interval(c.get(), count - 1, &mut low, &mut high)
        };
        assert_eq!(answers, safe.answers());
        assert_eq!(Some(surprise), safe.surprise());
        let interval = (interval == TINYTD_OK).then_some([low, high]);
        assert_eq!(interval, safe.interval(count - 1));
    }
    let (mut unfamiliar, mut odd_steps) = (0, 0);
    // SAFETY: the pointers are to locals.
    unsafe { tinytd_misuse(c.get(), &mut unfamiliar, &mut odd_steps) };
    assert_eq!((unfamiliar, odd_steps), (4, safe.health().odd_steps));
    assert_eq!(c.saved(), model!(safe));
    assert!(c.memory.ends_with(&[GUARD; 16]));
}

#[test]
fn both_ways_to_start_give_the_safe_bits_and_stay_in_their_buffers() {
    for (offset, parts) in samples::all().into_iter().enumerate() {
        let rig = parts.start();
        let copied = Running::at(file(&rig), offset, 0).unwrap();
        for mut c in [copied, in_place(&rig, 0).unwrap()] {
            compare(&mut c, &mut loaded(&file(&rig)));
        }
        let refusals = [Running::at(file(&rig), 0, 1), in_place(&rig, 1)];
        assert_eq!(refusals.map(Result::err), [Some(TINYTD_TOO_SMALL); 2]);
    }
}

#[test]
fn a_design_that_is_read_in_place_survives_a_save_over_it() {
    let rig = samples::rich().start();
    let (mut c, mut safe) = (in_place(&rig, 0).unwrap(), loaded(&file(&rig)));
    let readings = [0.1, 0.2, 0.3];
    assert_eq!(c.observe(&readings).ok(), safe.observe(&readings, 0).ok());
    let (out, size) = (c.model.as_mut_ptr().cast(), c.model.len());
    // SAFETY: the pointer and size are a live vector's.
    let status = unsafe { tinytd_save(c.get().map(|it| &*it), out, size, null_mut()) };
    assert_eq!((status, &c.model), (TINYTD_OK, &model!(safe)));
    compare(&mut c, &mut safe);
}

#[test]
fn each_version_refuses_the_other_and_what_it_does_not_have() {
    let (first, second) = (model!(predictor(0.9)), file(&samples::plain().start()));
    let (mut memory, mut handle) = (vec![0_u8; 1 << 16], null_mut());
    let (buffer, size) = (memory.as_mut_ptr().cast(), memory.len());
    let mut c = Running::new(first.clone());
    // SAFETY: the pointers come from live vectors, with their lengths.
    unsafe {
        let (bytes, length) = (second.as_ptr().cast(), second.len());
        let status = tinytd_start_version_1(&mut handle, buffer, size, bytes, length, null(), 0);
        assert_eq!(status, TINYTD_WRONG_KIND);
        let (bytes, length) = (first.as_ptr().cast(), first.len());
        let status = tinytd_start_version_2(&mut handle, buffer, size, bytes, length);
        assert_eq!((status, handle), (TINYTD_WRONG_KIND, null_mut()));
        assert_eq!(tinytd_surprise(c.get(), null_mut()), TINYTD_UNSUPPORTED);
        assert_eq!(tinytd_answers(c.get(), null_mut(), 2), TINYTD_BAD_LENGTH);
    }
}
