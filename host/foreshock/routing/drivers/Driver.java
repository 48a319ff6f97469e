import java.lang.reflect.Method;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Reads latitude, longitude and time as little-endian doubles; writes a line of ids a point. */
final class Driver {
    public static void main(String[] arguments) throws Exception {
        boolean timed = arguments.length > 0;
        Method routeIds = timed
                ? Zones.class.getMethod("routeIds", double.class, double.class, long.class)
                : Zones.class.getMethod("routeIds", double.class, double.class);
        ByteBuffer points = ByteBuffer.wrap(System.in.readAllBytes()).order(ByteOrder.LITTLE_ENDIAN);
        StringBuilder lines = new StringBuilder();
        while (points.hasRemaining()) {
            double lat = points.getDouble();
            double lon = points.getDouble();
            long time = (long) points.getDouble();
            Object ids = timed ? routeIds.invoke(null, lat, lon, time) : routeIds.invoke(null, lat, lon);
            for (int id : (int[]) ids) {
                lines.append(id).append(' ');
            }
            lines.append('\n');
        }
        System.out.print(lines);
    }
}
