import java.io.IOException;
import java.net.URISyntaxException;
import java.nio.file.Files;
import java.nio.file.Paths;

/** Defines one robot's classes itself, which tells cpuwarden whose code they are. */
final class RobotLoader extends ClassLoader {
    private final String robot;

    RobotLoader(String robot) {
        this.robot = robot;
    }

    Robot newRobot() {
        try {
            return (Robot) loadClass(robot).getConstructor().newInstance();
        } catch (ReflectiveOperationException e) {
            throw new IllegalArgumentException("cannot make the robot " + robot, e);
        }
    }

    @Override
    protected Class<?> loadClass(String name, boolean resolve) throws ClassNotFoundException {
        if (!name.equals(robot) && !name.startsWith(robot + "$")) {
            return super.loadClass(name, resolve);
        }
        try {
            byte[] bytes = Files.readAllBytes(Paths.get(getResource(name + ".class").toURI()));
            return defineClass(name, bytes, 0, bytes.length);
        } catch (IOException | URISyntaxException e) {
            throw new ClassNotFoundException(name, e);
        }
    }
}
