//! A built humanoid knows which of its joints are its hips, head and limbs.

use crate::{humanoids::subjects, rig::TREE};
use throng::Library;

#[test]
fn a_humanoid_knows_its_hips_head_and_limbs_and_a_pack_keeps_them() {
    for subject in subjects() {
        let skeleton = subject.model.skeleton();
        let body = skeleton.humanoid().unwrap();
        let [thigh, shin, foot] = body.legs()[0];
        let [upper_arm, forearm, _] = body.arms()[0];
        let found = [body.hips(), body.head().unwrap(), thigh, shin, foot, upper_arm, forearm];
        assert_eq!(found.map(|joint| skeleton.joints()[joint].name()), subject.joints);

        let pack = Library::from(subject.model.clone()).to_bytes();
        assert_eq!(Library::from_bytes(&pack).unwrap().models()[0].skeleton().humanoid(), Some(body));
    }
    assert_eq!(TREE.model.skeleton().humanoid(), None);
}
