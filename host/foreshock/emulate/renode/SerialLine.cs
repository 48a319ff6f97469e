// The wire between a machine's UART and a pty.
using System;
using System.Collections.Generic;

using Antmicro.Renode.Core;
using Antmicro.Renode.Peripherals.UART;
using Antmicro.Renode.Time;
using Antmicro.Renode.Utilities;

namespace Foreshock
{
    // Renode's UARTs move bytes in no time, and its pty terminal moves them whenever the host's
    // scheduler likes. Here they cross the pty only between steps, and the wire at its baud rate.
    public class SerialLine
    {
        public SerialLine(IMachine machine, IUART uart, uint baudRate)
        {
            this.machine = machine;
            this.uart = uart;
            byteTime = TimeInterval.FromTicks(TimeInterval.TicksPerSecond * BitsPerByte / baudRate);
            uart.CharReceived += Depart;
            machine.ClockSource.AddClockEntry(new ClockEntry(
                byteTime.Ticks, (long)TimeInterval.TicksPerSecond, Arrive, machine, nameof(SerialLine), enabled: false));
        }

        public string Port => pty.SlaveName;

        // Blocks until the host has written that many bytes.
        public void TakeFromHost(int count)
        {
            if(count == 0)
            {
                return;
            }
            var bytes = new byte[count];
            for(var taken = 0; taken < count;)
            {
                taken += pty.Read(bytes, taken, count - taken);
            }
            Array.ForEach(bytes, toNode.Enqueue);
            SetArriving(true);
        }

        // Writes out the bytes whose stop bit has passed, and returns how many.
        public int GiveToHost()
        {
            var now = machine.ClockSource.CurrentValue;
            var bytes = new List<byte>();
            while(toHost.Count > 0 && toHost.Peek().DoneAt <= now)
            {
                bytes.Add(toHost.Dequeue().Value);
            }
            if(bytes.Count > 0)
            {
                pty.Write(bytes.ToArray(), 0, bytes.Count);
            }
            return bytes.Count;
        }

        private void Arrive()
        {
            uart.WriteChar(toNode.Dequeue());
            if(toNode.Count == 0)
            {
                SetArriving(false);
            }
        }

        private void SetArriving(bool arriving)
        {
            machine.ClockSource.ExchangeClockEntryWith(Arrive, entry => entry.With(enabled: arriving));
        }

        private void Depart(byte value)
        {
            if(machine.SystemBus.TryGetCurrentCPU(out var cpu))
            {
                cpu.SyncTime();
            }
            var now = machine.ClockSource.CurrentValue;
            busyUntil = (busyUntil > now ? busyUntil : now) + byteTime;
            toHost.Enqueue((value, busyUntil));
        }

        private TimeInterval busyUntil;

        private readonly IMachine machine;
        private readonly IUART uart;
        private readonly TimeInterval byteTime;
        private readonly PtyUnixStream pty = new PtyUnixStream();
        private readonly Queue<byte> toNode = new Queue<byte>();
        private readonly Queue<(byte Value, TimeInterval DoneAt)> toHost = new Queue<(byte, TimeInterval)>();

        private const ulong BitsPerByte = 10;
    }
}
