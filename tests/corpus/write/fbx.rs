//! Writes small ASCII FBX files, at 30 frames a second.

use crate::rig::{Rig, with_file};
use std::fmt::Display;

/// The id of the scene's root.
pub const ROOT: usize = 0;
/// Values of `KeyAttrFlags`.
pub const STEPPED: u32 = 2;
pub const LINEAR: u32 = 4;
/// Cubic, with level tangents.
pub const EASED: u32 = 0x408;

const UNITS_PER_FRAME: i64 = 46_186_158_000 / 30;

pub struct Fbx {
    /// Global settings. The default is metres, Y up.
    pub settings: Vec<String>,
    objects: Vec<String>,
    connections: String,
    stack: usize,
    layer: usize,
}

/// A property line.
pub fn prop(name: &str, values: &[impl Display]) -> String {
    format!("P: \"{name}\", \"\", \"\", \"A\",{}\n", join(values))
}

fn join(values: &[impl Display]) -> String {
    values.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")
}

pub fn array(name: &str, values: &[impl Display]) -> String {
    format!("{name}: *{} {{\na: {}\n}}\n", values.len(), join(values))
}

pub fn props(lines: &[String]) -> String {
    format!("Properties70:  {{\n{}}}\n", lines.concat())
}

/// The settings for which of x, y and z (0 to 2) is right, up and front, each with its sign.
pub fn axes(right: [i32; 2], up: [i32; 2], front: [i32; 2]) -> Vec<String> {
    let pair = |(name, [axis, sign]): (&str, [i32; 2])| [prop(name, &[axis]), prop(&format!("{name}Sign"), &[sign])];
    [("CoordAxis", right), ("UpAxis", up), ("FrontAxis", front)].into_iter().flat_map(pair).collect()
}

impl Fbx {
    /// A file with one take, "Take", over these frames.
    pub fn new(first: i64, last: i64) -> Fbx {
        let settings = [axes([0, 1], [1, 1], [2, 1]), vec![prop("UnitScaleFactor", &[100])]].concat();
        let mut fbx = Fbx { settings, objects: Vec::new(), connections: String::new(), stack: 0, layer: 0 };
        fbx.take("Take", first, last);
        fbx
    }

    /// Starts another take, which gets the curves that follow.
    pub fn take(&mut self, name: &str, first: i64, last: i64) {
        let range = [prop("LocalStart", &[first * UNITS_PER_FRAME]), prop("LocalStop", &[last * UNITS_PER_FRAME])];
        self.stack = self.object("AnimationStack", &format!("AnimStack::{name}"), "", &props(&range));
        self.layer("Base", &[]);
    }

    /// Starts another layer of the take, which gets the curves that follow.
    pub fn layer(&mut self, name: &str, lines: &[String]) {
        self.layer = self.child(self.stack, "AnimationLayer", &format!("AnimLayer::{name}"), "", &props(lines));
    }

    /// Makes a property of `to` take its value from the same one of `from`.
    pub fn link(&mut self, from: usize, to: usize, prop: &str) {
        self.connections += &format!("C: \"PP\",{from}, \"{prop}\",{to}, \"{prop}\"\n");
    }

    pub fn object(&mut self, kind: &str, name: &str, subkind: &str, body: &str) -> usize {
        let id = self.objects.len() + 1;
        self.objects.push(format!("{kind}: {id}, \"{name}\", \"{subkind}\" {{\n{body}}}\n"));
        id
    }

    pub fn connect(&mut self, child: usize, parent: usize, prop: Option<&str>) {
        self.connections += &match prop {
            Some(prop) => format!("C: \"OP\",{child},{parent}, \"{prop}\"\n"),
            None => format!("C: \"OO\",{child},{parent}\n"),
        };
    }

    pub fn child(&mut self, parent: usize, kind: &str, name: &str, subkind: &str, body: &str) -> usize {
        let child = self.object(kind, name, subkind, body);
        self.connect(child, parent, None);
        child
    }

    pub fn bone(&mut self, name: &str, parent: usize, lines: &[String]) -> usize {
        let node = self.child(parent, "Model", &format!("Model::{name}"), "LimbNode", &props(lines));
        self.child(node, "NodeAttribute", "NodeAttribute::", "LimbNode", "TypeFlags: \"Skeleton\"\n");
        node
    }

    /// A red unit square in the XY plane, from the origin. Returns its geometry.
    pub fn square(&mut self, name: &str, parent: usize, lines: &[String]) -> usize {
        let node = self.child(parent, "Model", &format!("Model::{name}"), "Mesh", &props(lines));
        let red = format!("ShadingModel: \"lambert\"\n{}", props(&[prop("DiffuseColor", &[1, 0, 0])]));
        self.child(node, "Material", "Material::red", "", &red);
        let body =
            array("Vertices", &[0, 0, 0, 1, 0, 0, 1, 1, 0, 0, 1, 0]) + &array("PolygonVertexIndex", &[0, 1, 2, -4]);
        self.child(node, "Geometry", "Geometry::", "Mesh", &body)
    }

    /// Binds some vertices wholly to a bone that rests at the mesh's origin.
    pub fn skin(&mut self, geometry: usize, bone: usize, vertices: &[u32]) {
        self.skin_to_many(geometry, &[bone], vertices);
    }

    /// The same, with equal shares on several bones.
    pub fn skin_to_many(&mut self, geometry: usize, bones: &[usize], vertices: &[u32]) {
        let skin = self.child(geometry, "Deformer", "Deformer::", "Skin", "");
        let identity = [1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1];
        let weights = array("Indexes", vertices) + &array("Weights", &vec![1; vertices.len()]);
        let body = weights + &array("Transform", &identity) + &array("TransformLink", &identity);
        for &bone in bones {
            let cluster = self.child(skin, "Deformer", "SubDeformer::", "Cluster", &body);
            self.connect(bone, cluster, None);
        }
    }

    /// A blend shape that moves vertex 0 by 2 along z. Returns its channel.
    pub fn shape(&mut self, geometry: usize, name: &str) -> usize {
        let deformer = self.child(geometry, "Deformer", "Deformer::", "BlendShape", "");
        let body = "DeformPercent: 0\n".to_owned() + &array("FullWeights", &[100]);
        let channel = self.child(deformer, "Deformer", &format!("SubDeformer::{name}"), "BlendShapeChannel", &body);
        self.child(
            channel,
            "Geometry",
            "Geometry::",
            "Shape",
            &(array("Indexes", &[0]) + &array("Vertices", &[0, 0, 2])),
        );
        channel
    }

    /// Keys one component (`X`, `Y`, `Z` or a scalar's own name) of a property, by frame.
    pub fn curve(&mut self, target: usize, name: &str, component: &str, flags: u32, keys: &[(i64, f64)]) {
        let others = if name == "Lcl Scaling" { 1 } else { 0 };
        let components = if name == component { vec![name] } else { vec!["X", "Y", "Z"] };
        let defaults: Vec<_> = components.iter().map(|it| prop(&format!("d|{it}"), &[others])).collect();
        let node = self.child(self.layer, "AnimationCurveNode", "AnimCurveNode::", "", &props(&defaults));
        self.connect(node, target, Some(name));
        let (times, values): (Vec<i64>, Vec<f64>) =
            keys.iter().map(|&(frame, value)| (frame * UNITS_PER_FRAME, value)).unzip();
        let body = [
            array("KeyTime", &times),
            array("KeyValueFloat", &values),
            array("KeyAttrFlags", &[flags]),
            array("KeyAttrDataFloat", &[0; 4]),
            array("KeyAttrRefCount", &[keys.len()]),
        ];
        let curve = self.object("AnimationCurve", "AnimCurve::", "", &body.concat());
        self.connect(curve, node, Some(&format!("d|{component}")));
    }

    pub fn text(&self) -> String {
        let settings = props(&[&self.settings[..], &[prop("TimeMode", &[6])]].concat());
        format!(
            "; FBX 7.5.0 project file\nFBXHeaderExtension:  {{\nFBXVersion: 7500\n}}\nGlobalSettings:  {{\n{settings}}}\n\
             Objects:  {{\n{}}}\nConnections:  {{\n{}}}\n",
            self.objects.concat(),
            self.connections
        )
    }

    pub fn open(&self) -> Rig {
        with_file("model.fbx", self.text(), Rig::open)
    }
}
