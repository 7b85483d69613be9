// A cylinder of unit diameter: a ring of quadrilaterals around it, and triangles beyond.
//   gmsh -2 -order 2 cylinder.geo && xz cylinder.msh
Point(1) = {0, 0, 0};
For i In {0:3}
  Point(10 + i) = {0.5 * Cos(i * Pi / 2), 0.5 * Sin(i * Pi / 2), 0};
  Point(20 + i) = {Cos(i * Pi / 2), Sin(i * Pi / 2), 0};
  Line(30 + i) = {10 + i, 20 + i};
EndFor
For i In {0:3}
  next = (i + 1) % 4;
  Circle(10 + i) = {10 + i, 1, 10 + next};
  Circle(20 + i) = {20 + i, 1, 20 + next};
  Curve Loop(10 + i) = {30 + i, 20 + i, -(30 + next), -(10 + i)};
  Plane Surface(10 + i) = {10 + i};
EndFor
Transfinite Curve{10:13, 20:23} = 5;
Transfinite Curve{30:33} = 3 Using Progression 1.4;
Transfinite Surface{10:13};
Recombine Surface{10:13};

Point(40) = {-12, -12, 0};
Point(41) = {24, -12, 0};
Point(42) = {24, 12, 0};
Point(43) = {-12, 12, 0};
For i In {0:3}
  Line(40 + i) = {40 + i, 40 + (i + 1) % 4};
EndFor
Curve Loop(1) = {40:43};
Curve Loop(2) = {20:23};
Plane Surface(1) = {1, 2};

// Fine near the cylinder and along its wake.
Field[1] = MathEval;
Field[1].F = "0.5 + 0.025 * Abs(x) + 0.4 * Max(0, Sqrt(Min(x, 0)^2 + y^2) - 1.5)";
Background Field = 1;
Mesh.MeshSizeExtendFromBoundary = 0;

Physical Surface("fluid") = {1, 10:13};
Physical Curve("wall") = {10:13};
Physical Curve("far") = {40:43};
