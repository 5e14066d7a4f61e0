/* What the classes of classes.cpp are made of. The advice is compiled after this. */
struct Left {
	Left() {}
	long weight;
	char mark;
};

struct Right {
	int colour;
};

struct Empty {};

struct Plain {
	long weight;
	char mark;
};
