//! Many contacts at once.

use fastrand::Rng;
use warpsmith::Device;
use warpsmith_kernels::glam::{DVec3, Quat, Vec3};
use warpsmith_kernels::rigid::{Body, ContactPoint, Partner, Plane, Settings, Shape, World};

use super::{G, GRAVITY, Outcome, assert_near, ball, brick, cube, run, steps, world};

/// One stack is exact. The other is dropped into place, and each box is shifted and twisted.
fn assert_stacks_stand(time: f32) -> Outcome {
    let rng = &mut Rng::with_seed(4);
    let mut bodies: Vec<_> = (0..10)
        .map(|i| cube([0.0, 0.0, 0.5 + f64::from(i)]))
        .collect();
    bodies.extend((0..10).map(|i| Body {
        orientation: Quat::from_rotation_z(rng.f32()),
        ..cube([
            5.0 + 0.1 * rng.f64(),
            0.1 * rng.f64(),
            0.51 + 1.01 * f64::from(i),
        ])
    }));
    let (mut world, dt) = world(&bodies, &[Plane::FLOOR], GRAVITY)?;
    // The dropped stack still oscillates, so its loads are averaged over the last steps.
    const LAST: u32 = 80;
    let (mut end, mut contacts) = (run(&mut world, steps(time, dt) - LAST)?, Vec::new());
    for _ in 0..LAST {
        end = run(&mut world, 1)?;
        contacts.extend(world.contacts()?);
    }
    for (bottom, drift) in [(0, 0.005), (10, 0.05)] {
        let (start, top) = (bodies[bottom + 9], end[bottom + 9]);
        assert_near("height of the top", top.position.z, 9.5, 0.025);
        assert_near(
            "its drift",
            (top.position - start.position).truncate().length(),
            0,
            drift,
        );
        assert_near("its speed", top.velocity.length(), 0, 0.02);
        for above in 1..10 {
            let below = contacts
                .iter()
                .filter(|point| point.body == bottom + 9 - above);
            let load = below.filter(|point| matches!(point.partner, Partner::Body(_)));
            let load: f32 = load.map(|point| point.force / LAST as f32).sum();
            assert!(
                (load / (G * above as f32) - 1.0).abs() < 0.01,
                "{load} under {above}"
            );
        }
    }
    Ok(())
}

#[test]
fn a_stack_of_ten_boxes_stands() -> Outcome {
    assert_stacks_stand(4.0)
}

#[test]
#[ignore = "takes 4,700 steps"]
fn a_stack_of_ten_boxes_stands_for_a_minute() -> Outcome {
    assert_stacks_stand(60.0)
}

#[test]
fn a_box_falls_from_another_only_if_its_centre_is_past_the_edge() -> Outcome {
    let bodies = [
        cube([0.0, 0.0, 0.5]),
        cube([0.45, 0.0, 1.5]),
        cube([0.0, 5.0, 0.5]),
        cube([0.6, 5.0, 1.5]),
    ];
    let (mut world, dt) = world(&bodies, &[Plane::FLOOR], GRAVITY)?;
    let end = run(&mut world, steps(1.0, dt))?;
    assert_near(
        "the move of the first",
        end[1].position.distance(bodies[1].position),
        0,
        0.005,
    );
    assert!(end[3].position.z < 0.9, "{:?}", end[3]);
    Ok(())
}

/// In tenths of a millimetre and micrograms, as for sand.
#[test]
fn a_small_light_box_carries_a_thousand_times_its_mass() -> Outcome {
    let half = Vec3::splat(5e-5);
    let grain = |mass, z| Body::solid(Shape::Cuboid { half }, mass, DVec3::Z * z);
    let (mut world, _) = world(
        &[grain(1e-9, 5e-5), grain(1e-6, 15e-5)],
        &[Plane::FLOOR],
        GRAVITY,
    )?;
    let top = run(&mut world, 60)?[1];
    assert_near(
        "its move, in edges",
        top.position.distance(DVec3::Z * 15e-5) / 1e-4,
        0,
        0.03,
    );
    Ok(())
}

/// The slab has more contacts than there are colours that a body keeps track of.
#[test]
fn a_slab_rests_on_many_balls() -> Outcome {
    let mut bodies = vec![Body {
        mass: 10.0,
        ..brick([10.0, 10.0, 1.0], [3.6, 3.6, 1.5])
    }];
    bodies.extend((0..49).map(|i| ball([1.2 * f64::from(i % 7), 1.2 * f64::from(i / 7), 0.5])));
    let (mut world, _) = world(&bodies, &[Plane::FLOOR], GRAVITY)?;
    assert_near("its height", run(&mut world, 15)?[0].position.z, 1.5, 1e-3);
    let contacts = world.contacts()?;
    assert_eq!(contacts.len(), 2 * 49);
    let load = |points: &[ContactPoint]| points.iter().map(|point| point.force / G).sum::<f32>();
    assert_near("the load on the balls", load(&contacts[..49]), 10, 0.05);
    assert_near("the load on the floor", load(&contacts[49..]), 59, 0.05);
    assert!(contacts.iter().all(|point| point.force > 0.1 * G));
    Ok(())
}

/// There are enough contacts for several blocks.
#[test]
fn a_pile_has_the_same_bits_whatever_the_schedule() -> Outcome {
    let rng = &mut Rng::with_seed(5);
    let bodies: Vec<_> = (0..512)
        .map(|i| {
            let place = [i % 8, i / 8 % 8, i / 64].map(|k| 0.5 + 0.99 * f64::from(k));
            Body {
                velocity: Vec3::new(rng.f32(), rng.f32(), -rng.f32()),
                restitution: 0.3,
                ..if rng.u32(..4) == 0 {
                    cube(place)
                } else {
                    ball(place)
                }
            }
        })
        .collect();
    let mut ends = Vec::new();
    for device in [
        Device::best()?,
        Device::best()?,
        Device::seeded(1)?,
        Device::seeded(2)?,
    ] {
        let settings = Settings::suited_to(&bodies, GRAVITY);
        let mut world = World::new(&device, &bodies, &[Plane::FLOOR], settings)?;
        ends.push((run(&mut world, 3)?, world.contacts()?));
    }
    assert!(ends[0] == ends[1] && ends[2] == ends[3]);
    let mut contacts = ends[0].1.clone();
    contacts.dedup_by_key(|point| (point.body, point.partner));
    assert!(contacts.len() > 1024, "{}", contacts.len());
    Ok(())
}
